"""The commands and their options. Each imports what it needs when it runs, so that none pays for another."""

import os
from pathlib import Path
from typing import Any

import click
from click.shell_completion import CompletionItem, get_completion_class


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="ekspath", message="%(prog)s %(version)s")
@click.pass_context
def ekspath(context: click.Context) -> None:
    """Write, check and understand the stack files of an EKS cluster. `pulumi up` deploys them.

    \b
    Examples:
      ekspath init my-cluster    write a Pulumi project
      ekspath check              check every stack
      ekspath explain prod       show what a stack means
    """
    if os.environ.get("NO_COLOR"):
        context.color = False


def _stack_names(context: click.Context, parameter: click.Parameter, begun: str) -> list[CompletionItem]:
    from ekspath.cli.targets import stack_names

    names = [CompletionItem(name) for name in stack_names() if name.startswith(begun)]
    return names or [CompletionItem(begun, type="file")]


@ekspath.command()
@click.argument("stacks", nargs=-1, metavar="[STACK|FILE|DIR]...", shell_complete=_stack_names)
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "json", "github"]),
    default="text",
    help="`github` adds annotations for GitHub Actions to the text.",
)
@click.option("--json", "as_json", is_flag=True, help="The same as --format json.")
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
def check(stacks: tuple[str, ...], form: str, as_json: bool, strict: bool) -> None:
    """Run every check that needs no AWS account.

    With no argument, checks every stack of the project. Exits with 0 if they are valid, 1 if not, and 2 on wrong usage.

    \b
    Examples:
      ekspath check
      ekspath check prod --strict
      ekspath check stacks/Pulumi.dev.yaml --json
    """
    from ekspath.cli import report, targets
    from ekspath.cli.verdict import judge

    verdicts = [judge(file) for file in targets.stack_files(stacks)]
    render = {"text": report.as_text, "json": report.as_json, "github": report.as_github}["json" if as_json else form]
    click.echo(render(verdicts))
    if any(verdict.errors or (strict and verdict.warnings) for verdict in verdicts):
        raise SystemExit(1)


@ekspath.command()
@click.argument("stack", metavar="STACK|FILE", shell_complete=_stack_names)
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "json", "markdown"]),
    default="text",
    help="`markdown` has a Mermaid diagram, for a pull request.",
)
@click.option("--json", "as_json", is_flag=True, help="The same as --format json.")
def explain(stack: str, form: str, as_json: bool) -> None:
    """Show what a stack means, with no AWS account.

    That is its address plan, node groups, access, support dates, what is billed while it is idle, and every option
    with its default filled in. A stack with errors gets those instead, and exit code 1.

    \b
    Examples:
      ekspath explain prod
      ekspath explain prod --format markdown >> "$GITHUB_STEP_SUMMARY"
    """
    from ekspath.cli import report, targets
    from ekspath.cli.explain import views
    from ekspath.cli.explain.content import explanation
    from ekspath.cli.verdict import judge

    form = "json" if as_json else form
    verdict = judge(targets.one_stack_file(stack))
    if verdict.errors:
        click.echo(report.as_json([verdict]) if form == "json" else report.as_text([verdict]), err=form != "json")
        raise SystemExit(1)
    render = {"text": views.as_text, "json": views.as_json, "markdown": views.as_markdown}[form]
    click.echo(render(explanation(verdict)))


@ekspath.command()
@click.argument("directory", default=".", metavar="[DIR]", type=click.Path(file_okay=False, path_type=Path))
@click.option("--stack", help="The stack's name.  [default: dev]")
@click.option("--name", help="The cluster's name.  [default: PROJECT-STACK]")
@click.option("--region", help="The AWS region.  [default: that of the zones]")
@click.option("--zones", multiple=True, help="Two or more zone names or IDs.")
@click.option("--admin", multiple=True, help="ARNs of the cluster's administrators. Include whoever deploys.")
@click.option("--public-cidr", multiple=True, help="Ranges that may reach the API. Without any, it is private.")
def init(directory: Path, **given: Any) -> None:
    """Write a Pulumi project, or add a stack to one.

    On a terminal, asks for what the options leave out. Lists are comma-separated. Never overwrites a file.

    \b
    Examples:
      ekspath init my-cluster
      ekspath init --stack prod --zones eu-west-1a,eu-west-1b,eu-west-1c \\
        --admin arn:aws:iam::123456789012:role/platform-admin --public-cidr 203.0.113.0/24
    """
    from ekspath.cli.init.scaffold import initialise

    initialise(directory, given)


@ekspath.command()
@click.argument("stack", shell_complete=_stack_names)
@click.option("--yes", "-y", is_flag=True, help="Do not ask whether the update has stopped.")
def recover(stack: str, yes: bool) -> None:
    """Repair a stack's state after `pulumi up` or `pulumi destroy` was killed.

    Releases the lock, imports what the update made in AWS, and clears its other pending operations. Shows its plan and
    asks first, and never deletes anything. Needs the Pulumi CLI and the credentials that you deploy with.

    \b
    Example:
      ekspath recover prod && pulumi up --stack prod
    """
    from ekspath.cli.targets import one_stack_file
    from ekspath.recovery.command import recover

    file = one_stack_file(stack)
    recover(file.name if Path(stack).exists() else stack, file.directory, yes=yes)


@ekspath.command()
def schema() -> None:
    """Print the JSON Schema of stack files, for editors.

    \b
    Example:
      ekspath schema > stacks/schema.json
    """
    from ekspath.cli.generated.schema import schema_text

    click.echo(schema_text(), nl=False)


@ekspath.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print the script that completes commands and stack names.

    \b
    Examples:
      eval "$(ekspath completion bash)"
      ekspath completion fish > ~/.config/fish/completions/ekspath.fish
    """
    completer = get_completion_class(shell)
    assert completer is not None
    click.echo(completer(ekspath, {}, "ekspath", "_EKSPATH_COMPLETE").source())

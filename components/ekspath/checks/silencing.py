"""`ignoreWarnings` and `waivers`, and the checks of them."""

from collections.abc import Iterator
from dataclasses import replace
from difflib import get_close_matches

from ekspath.checks import file_codes
from ekspath.checks.registry import CHECKS, Problem, Problems, warning
from ekspath.findings import Finding, KeyPath, Severity
from ekspath.plan.cluster import Plan
from ekspath.spec import reading

WAIVABLE = frozenset({"feature-unavailable"})
"""Those of our errors that rest on a table which AWS may have outgrown. The others fail anyway, or guard nodes."""


def waived(plan: Plan, finding: Finding) -> Finding:
    """An error that the stack waives, as a note with the reason. A broken check held no rule, so it has no waiver."""
    if finding.severity is Severity.ERROR and finding.code != "guard-rail-broken":
        for code, reason in plan.cluster.get("waivers", {}).items():
            if code.lower() == finding.code.lower():
                return replace(finding, severity=Severity.NOTE, message=f"{finding.message} Waived: {reason}", fix="")
    return finding


def _named(plan: Plan) -> Iterator[tuple[KeyPath, str]]:
    yield from ((("ignoreWarnings", n), code) for n, code in enumerate(plan.cluster.get("ignore_warnings", ())))
    yield from ((("waivers", code), code.lower()) for code in plan.cluster.get("waivers", ()))


def _severities() -> dict[str, Severity]:
    of_files = {code: severity for code, (severity, _) in file_codes.CODES.items()}
    return dict.fromkeys(reading.CODES, Severity.ERROR) | of_files | {check.code: check.severity for check in CHECKS}


@warning("code-unknown")
def code_unknown(plan: Plan) -> Problems:
    """`ignoreWarnings` or `waivers` names a code that no finding has. A stack with its own checks may name any."""
    severities = _severities()
    for path, code in _named(plan):
        if code not in severities:
            nearest = get_close_matches(code, [each for each in severities if severities[each] is not Severity.ERROR])
            fix = f"did you mean `{nearest[0]}`?" if nearest else "copy the code between a finding's square brackets."
            yield Problem(path, f"No finding has the code `{code}`, so it silences nothing.", fix)


@warning("error-not-silenced")
def error_not_silenced(plan: Plan) -> Problems:
    """`ignoreWarnings` names an error, or `waivers` one that cannot be waived."""
    severities = _severities()
    for path, code in _named(plan):
        if severities.get(code) is Severity.ERROR and not (path[0] == "waivers" and code in WAIVABLE):
            message = f"`{code}` is an error, and still refuses the stack where it is found."
            yield Problem(path, message, "move it to `waivers`, with a reason." if code in WAIVABLE else "remove it.")

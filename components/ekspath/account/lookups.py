"""Asks AWS through Pulumi invokes on the provider that deploys, so that there is only one identity."""

import asyncio
import re
from collections.abc import Awaitable, Iterable
from importlib.metadata import version
from typing import Any

import pulumi
from pulumi.runtime import invoke_async

from ekspath.account.facts import Account, Unchecked
from ekspath.spec.base import UnreadableError

Answer = dict[str, Any]

_DENIED = re.compile(r"AccessDenied|UnauthorizedOperation|not authorized|AuthFailure")
# The provider passes on no error code of its own, only text.
_MISSING = re.compile(
    r"NotFound|NoSuchEntity|Invalid(InstanceType|AMIID|ServiceName|LaunchTemplate)"
    r"|couldn't find|no matching|empty result|no results"
)


class LookupFailedError(Exception):
    def __init__(self, reason: str, subject: str | None = None) -> None:
        super().__init__(reason)
        self.subject = subject


class ProviderUnknownError(LookupFailedError):
    """The provider's own settings are not known yet, so it answers nothing. An update will ask again."""


class Lookups:
    """Each distinct question is asked once, and all of them side by side."""

    def __init__(self, provider: pulumi.ProviderResource | None) -> None:
        self.provider = provider
        # The SDK's version picks the same default provider that its resources get.
        self.version = version("pulumi-aws")
        self._answers: dict[str, asyncio.Future[Answer | None]] = {}

    async def find(self, function: str, **arguments: Any) -> Answer | None:
        """The answer of a function such as `ec2/getVpc`, or None if what it asks about does not exist."""
        key = repr((function, arguments))
        if key not in self._answers:
            self._answers[key] = asyncio.ensure_future(self._invoke(function, arguments))
        return await self._answers[key]

    async def get(self, function: str, **arguments: Any) -> Answer:
        answer = await self.find(function, **arguments)
        if answer is None:
            raise LookupFailedError(f"{function} found nothing")
        return answer

    async def ask_again(self, function: str, **arguments: Any) -> Answer:
        """For an answer that changes while the program runs."""
        self._answers.pop(repr((function, arguments)), None)
        return await self.get(function, **arguments)

    async def _invoke(self, function: str, arguments: Answer) -> Answer | None:
        token = f"aws:{function}:{function.partition('/')[2]}"
        options = pulumi.InvokeOptions(provider=self.provider, version=self.version)
        try:
            answer: Answer | None = await invoke_async(token, arguments, options)
        except Exception as error:  # the SDK raises nothing narrower
            text = " ".join(str(error).split())
            if _MISSING.search(text) and not _DENIED.search(text):
                return None
            raise LookupFailedError(text.rpartition("returned an error: ")[2][:400]) from None
        if not answer:
            raise ProviderUnknownError("the AWS provider's settings are not known yet")
        return answer


async def attempt(account: Account, subject: str, work: Awaitable[object], *, essential: bool = False) -> None:
    """Do one part of the survey, and note it if that fails."""
    try:
        await work
    except UnreadableError:
        return
    except LookupFailedError as error:
        account.unchecked.append(
            Unchecked(error.subject or subject, str(error), essential and not isinstance(error, ProviderUnknownError))
        )


async def together(work: Iterable[Awaitable[object]]) -> None:
    """Run everything to its end, then raise the first failure."""
    for result in await asyncio.gather(*work, return_exceptions=True):
        if isinstance(result, BaseException):
            raise result


def block(answer: Answer, key: str) -> Answer:
    """A nested block. A resource has it under its name, and a data source as a list of one under the plural."""
    blocks: list[Answer] = answer.get(re.sub("y$", "ie", key) + "s") or [answer.get(key) or {}]
    return blocks[0] or {}


def where(**values: Iterable[str]) -> list[Answer]:
    return [{"name": name, "values": sorted(wanted)} for name, wanted in values.items()]

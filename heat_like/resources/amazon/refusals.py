"""Which of AWS's errors pass with time."""

import re
from typing import Any

from heat_like.resources.amazon.api import code_of
from heat_like.resources.contract import StepFailed, TryAgain

_THROTTLED = re.compile(r"Throttl|RequestLimitExceeded|TooManyRequests|TooManyUpdates|SlowDown|RequestTimeout")
# Something else is still changing, or still holds the object.
_BUSY = re.compile(
    r"DependencyViolation|Incorrect(Instance)?State|InUse$|Concurrent|QueueDeletedRecently|PriorRequestNotComplete"
)
# A new object takes a while to be known everywhere. These are the kinds that a stack can have just made.
_NOT_KNOWN_YET = re.compile(
    r"Invalid(VpcID|SubnetID|InternetGatewayID|GatewayID|RouteTableID|Route|Group|SecurityGroupI[Dd]|KeyPair|InstanceID"
    r"|SecurityGroupRuleId|NetworkInterfaceID|AllocationID|Address|AssociationID|Volume)\.NotFound"
    r"|Gateway\.NotAttached|NoSuchEntity|NoSuchBucket$|NonExistentQueue|QueueDoesNotExist"
)
# Other services say the same of IAM's objects, and of an instance that is starting, only in words.
_NOT_KNOWN_YET_IN_WORDS = re.compile(
    r"Invalid IAM Instance Profile|has no associated IAM Roles|Invalid principal in policy|is not a valid role"
    r"|pending instance|is currently in use",
    re.IGNORECASE,
)
# Conflicts that waiting does not resolve.
_LASTING = re.compile(r"AlreadyExists|AlreadyOwned|BucketNotEmpty|LimitExceeded")
_READS = ("Describe", "Get", "Head", "List")


def explain(error: Exception) -> StepFailed | None:
    from botocore import exceptions

    if isinstance(error, exceptions.ClientError):
        return _refusal(error)
    words = " ".join(str(error).split())
    if isinstance(error, exceptions.SSLError) and "CERTIFICATE" in words.upper():
        return StepFailed(words)
    if isinstance(error, exceptions.EndpointConnectionError | exceptions.ConnectTimeoutError):
        return TryAgain(words)
    if isinstance(error, exceptions.ConnectionError | exceptions.HTTPClientError | exceptions.IncompleteReadError):
        return TryAgain(words, may_have_acted=True)
    if isinstance(error, exceptions.ParamValidationError):  # it quotes values, which may be hidden
        return StepFailed(re.sub(r", value: .*?(?=, (type|valid \w+ \w+): )", "", words))
    return StepFailed(words) if isinstance(error, exceptions.BotoCoreError) else _unreadable(error)


def _unreadable(error: Exception) -> TryAgain | None:
    """A proxy's or a load balancer's own error page."""
    from botocore.parsers import ResponseParserError

    if not isinstance(error, ResponseParserError):
        return None
    return TryAgain("AWS's answer could not be read", may_have_acted=True)


def _refusal(error: Any) -> StepFailed:
    code, metadata = code_of(error), error.response.get("ResponseMetadata", {})
    status, message = metadata.get("HTTPStatusCode", 0), error.response.get("Error", {}).get("Message")
    words = " ".join(f"{error.operation_name}: {message or 'refused'} ({code or status})".split())
    is_throttled = status == 429 or _THROTTLED.search(code)
    is_conflict = (status == 409 and not _LASTING.search(code)) or _BUSY.search(code)
    is_early = _NOT_KNOWN_YET.search(code) or _NOT_KNOWN_YET_IN_WORDS.search(words)
    if not (is_throttled or is_conflict or is_early or status >= 500):
        return StepFailed(words)
    after = metadata.get("HTTPHeaders", {}).get("retry-after", "")
    may_have_acted = status >= 500 and not error.operation_name.startswith(_READS)
    return TryAgain(words, after=int(after) if after.isdecimal() else 0, may_have_acted=may_have_acted)

"""Commands for `replay`: a recording goes through a monitor of its own, which the outputs never see."""

from vibdiag_edge.monitor import Monitor
from vibdiag_firmware.console.call import Refusal, positive, whole_number

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vibdiag_firmware.console.call import Call, Records


def _machine(call: "Call", arguments: "list[str]") -> "Records":
    yield {"machine": call.site.machine, "unit": call.site.sensor.get("unit")}


def _diagnose(call: "Call", arguments: "list[str]") -> "Records":
    site, index = call.renew(captured=False), whole_number(arguments, 0, 10**9)
    platform, loan = site.platform, site.loan
    count, rate = whole_number(arguments, 1, 10**9), positive(arguments, 2)
    rpm = positive(arguments, 3) if arguments[3:] else None
    if not index:
        # A board has no room for two envelopes, so the gateway's own monitor lets go of its.
        loan.lengthy, loan.rehearsal = True, None
        yield None
        loan.rehearsal = (
            Monitor(site.model, site.window.length, site.machine, site.sensor.get("unit")),
            -1,
            {},
        )
    if not loan.rehearsal or index - loan.rehearsal[1] not in (0, 1):
        raise Refusal("the windows should come in order, from 0")
    monitor, last, record = loan.rehearsal
    # A request that comes twice lost its answer on the way.
    if index != last:
        seconds, began = site.window.length / rate, platform.ticks_us()
        result = monitor.feed(site.window.channels, seconds, rate, index > 0, rpm, None, platform.feed)
        if index + 1 == count:
            monitor.conclude()
        elapsed = platform.ticks_diff(platform.ticks_us(), began)
        record = dict(result.as_dict(), findings=monitor.status.findings, microseconds=elapsed)
        loan.rehearsal = monitor, index, record
    loan.lend(call)
    yield record


COMMANDS = {"machine": (_machine,), "diagnose": (_diagnose,)}

"""The listener's description of the audio that is being sent. `oddly ctl` imports this module."""

from oddly.core.api import Status


def format_output(status: Status) -> str:
    """Such as "96 kHz · 24-bit · bit-exact", or "" until the current track has played."""
    if not (output := status.output):
        return ""
    parts = (
        _format_rate(output.sample_rate),
        f"{output.bit_depth}-bit" if output.bit_depth else "32-bit float",
        output.source_rate != output.sample_rate and f"from {_format_rate(output.source_rate)}",
        output.is_levelled and "levelled",
        output.is_equalised and "equalised",
        output.speed != 1 and f"{output.speed:g}× speed",
        status.volume != 100 and f"volume {status.volume}",
        status.is_bit_exact and "bit-exact",
    )
    return " · ".join(part for part in parts if part)


def _format_rate(sample_rate: int) -> str:
    return f"{sample_rate / 1000:g} kHz"

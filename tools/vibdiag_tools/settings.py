"""gateway.toml: read, checked and completed on the host, so that a gateway gets plain, sound settings."""

import difflib
import math
import os
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vibdiag.errors import InputError
from vibdiag_edge import limits

if TYPE_CHECKING:
    from vibdiag_edge.model import Model

MAX_BYTES = 64 * 1024
DEFAULT_WINDOW = 2048
LONGEST_ADC_CAPTURE = 60
TARGETS = {"pi": "a Pi", "micropython": "a MicroPython board"}
Settings = dict[str, dict[str, Any]]


@dataclass(frozen=True)
class Key:
    """`kinds` are the types that a value may have; with `many`, the value is a list of those."""

    kinds: tuple[type, ...]
    default: Any = None
    low: float = -1e30
    high: float = 1e30
    choices: tuple[str, ...] = ()
    many: bool = False
    source: str | None = None
    target: str | None = None


NUMBER, WHOLE, TEXT, PIN, SWITCH = (float, int), (int,), (str,), (int, str), (bool,)
KEYS = {
    "sensor": {
        "source": Key(TEXT, "serial", choices=("serial", "adc", "iio", "none")),
        "rate": Key(NUMBER, None, 1, 1e7),
        "window": Key(WHOLE, None, limits.MIN_WINDOW, limits.MAX_WINDOW),
        "scale": Key(NUMBER, [1.0], many=True),
        "offset": Key(NUMBER, [0.0], many=True),
        "timeout": Key(NUMBER, None, 0.5, 86400),
        "format": Key(TEXT, "frames", choices=("frames", "lines", "windows"), source="serial"),
        "channels": Key(WHOLE, None, 1, limits.MAX_CHANNELS),
        "columns": Key(WHOLE, None, 0, limits.MAX_CHANNELS - 1, many=True, source="serial"),
        "baud": Key(WHOLE, 921600, 300, 10**8, source="serial"),
        "snapshots": Key(SWITCH, False, source="serial"),
        "port": Key(TEXT, "/dev/ttyUSB0", source="serial", target="pi"),
        "uart": Key(WHOLE, 1, 0, 99, source="serial", target="micropython"),
        "rx": Key(PIN, None, 0, 999, source="serial", target="micropython"),
        "tx": Key(PIN, None, 0, 999, source="serial", target="micropython"),
        "pins": Key(PIN, None, 0, 999, many=True, source="adc"),
        "device": Key(TEXT, "iio:device0", source="iio"),
        "elements": Key(TEXT, None, many=True, source="iio"),
        "trigger": Key(TEXT, None, source="iio"),
    },
    "alarm": {
        "pin": Key(PIN, None, 0, 999),
        "chip": Key(TEXT, "/dev/gpiochip0", target="pi"),
        "windows": Key(WHOLE, 5, 1, 99),
    },
    "log": {
        "kilobytes": Key(WHOLE, 32, 4, 4096),
        "trend_minutes": Key(NUMBER, 60, 1, 10080),
        "unknown_windows": Key(WHOLE, 3, 0, 1000),
    },
    "console": {
        "port": Key(TEXT, "/dev/serial0", target="pi"),
        "baud": Key(WHOLE, 115200, 300, 10**8, target="pi"),
    },
    "watchdog": {"enabled": Key(SWITCH, True)},
}
PI_DEFAULTS = {"log": {"kilobytes": 1024, "trend_minutes": 10, "unknown_windows": 100}}


def load_settings(path: str | os.PathLike[str] | None, target: str, model: "Model | None" = None) -> Settings:
    """Every setting for `target`, from the file if there is one, checked against `model` if there is one."""
    try:
        given = _read(Path(path)) if path else {}
        settings = _complete(given, target)
        _check_sensor(settings["sensor"], given.get("sensor", {}), target, model)
        _check_alarm(settings["alarm"], target)
    except InputError as error:
        raise InputError(f"{path or 'the default settings'}: {error}") from None
    return settings


def _read(path: Path) -> dict[str, Any]:
    from vibdiag.data import read_text

    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"a settings file is at most {MAX_BYTES // 1024} KB. Is this the right file?")
    try:
        return tomllib.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise InputError(
            f'this is not TOML: {error}. Text needs straight quotes, as in source = "adc", '
            "and a number takes a decimal point and no unit."
        ) from None


def _complete(given: dict[str, Any], target: str) -> Settings:
    settings = {name: {key: spec.default for key, spec in keys.items()} for name, keys in KEYS.items()}
    for name, defaults in PI_DEFAULTS.items() if target == "pi" else ():
        settings[name].update(defaults)
    for name, section in given.items():
        if name not in KEYS or not isinstance(section, dict):
            raise InputError(_unknown(name, None, isinstance(section, dict)))
        for key, value in section.items():
            if key not in KEYS[name]:
                raise InputError(_unknown(key, name, False))
            settings[name][key] = _checked(f"[{name}] {key}", KEYS[name][key], value)
    return settings


def _unknown(word: str, section: str | None, is_section: bool) -> str:
    if is_section or (section is None and word in KEYS):
        close = difflib.get_close_matches(word.lower(), KEYS, 1)
        hint = f"Did you mean [{close[0]}]?" if close else f"There are: {', '.join(KEYS)}."
        return f"there is no section {word!r} written that way. {hint}"
    homes = {key: name for name in reversed(KEYS) for key in KEYS[name]}
    homes |= dict.fromkeys(KEYS[section], section) if section else {}
    word = word.lower().replace("-", "_") if len(word) < 100 else word[:100]
    close = sorted((key for key in homes if word.startswith(key)), key=len, reverse=True)
    close += difflib.get_close_matches(word, homes, 1) + [key for key in homes if key in word.split("_")]
    where = f"in [{section}]" if section else "outside a section"
    if close:
        return f"unknown key {word!r} {where}. Did you mean {close[0]!r} in [{homes[close[0]]}]?"
    return f"unknown key {word!r} {where}. There are: {', '.join(KEYS[section] if section else KEYS)}."


def _checked(name: str, key: Key, value: Any) -> Any:
    if not key.many:
        return _checked_one(name, key, value)
    values = value if isinstance(value, list) else [value]
    if not 0 < len(values) <= limits.MAX_CHANNELS:
        raise InputError(f"{name} should list 1 to {limits.MAX_CHANNELS} values.")
    return [_checked_one(name, key, each) for each in values]


def _checked_one(name: str, key: Key, value: Any) -> Any:
    if isinstance(value, float) and float not in key.kinds and value.is_integer():
        value = int(value)
    if key.kinds == PIN and isinstance(value, str) and value.isdecimal() and len(value) < 9:
        value = int(value)
    if type(value) not in key.kinds:
        wanted = {NUMBER: "a number", WHOLE: "a whole number", PIN: "a pin's number or name"}
        wanted |= {TEXT: "text in quotes", SWITCH: "true or false"}
        raise InputError(f"{name} should be {wanted[key.kinds]}, not {value!r}.")
    if key.choices:
        value = value.strip().lower()
        if value not in key.choices:
            raise InputError(f"{name} should be one of {', '.join(key.choices)}, not {value!r}.")
    elif not isinstance(value, str) and not key.low <= value <= key.high:
        raise InputError(f"{name} should lie between {key.low:g} and {key.high:g}, not {value}.")
    return value


def _check_sensor(sensor: dict[str, Any], given: dict[str, Any], target: str, model: "Model | None") -> None:
    source = sensor["source"]
    if source == {"pi": "adc", "micropython": "iio"}[target]:
        other = "iio" if source == "adc" else "adc"
        raise InputError(f'source "{source}" does not exist on {TARGETS[target]}. Use "{other}" or "serial".')
    for key in given:
        if KEYS["sensor"][key].source not in (None, source):
            needed = KEYS["sensor"][key].source
            raise InputError(f'[sensor] {key} needs source = "{needed}", and the source is "{source}".')
    _count_channels(sensor, model)
    if model:
        _fit_model(sensor, model)
    sensor["window"] = sensor["window"] or DEFAULT_WINDOW
    describes_itself = source == "none" or (source == "serial" and sensor["format"] == "frames")
    if not (describes_itself or sensor["rate"]):
        raise InputError("with no model, [sensor] needs rate, in samples a second.")
    if not sensor["channels"] and (sensor["columns"] or not describes_itself):
        raise InputError("[sensor] needs channels: how many values the sensor sends for each sample.")
    if source == "adc" and sensor["window"] > LONGEST_ADC_CAPTURE * sensor["rate"]:
        raise InputError(f"an ADC's window may last {LONGEST_ADC_CAPTURE} s at most. Use a shorter one.")
    sending = _check_baud(sensor, "baud" in given) if source == "serial" else 0
    sensor["timeout"] = sensor["timeout"] or 2 + 4 * sending


def _count_channels(sensor: dict[str, Any], model: "Model | None") -> None:
    listed = {"adc": "pins", "iio": "elements"}.get(sensor["source"])
    if listed:
        if not sensor[listed] or len(set(sensor[listed])) < len(sensor[listed]):
            raise InputError(
                f'source "{sensor["source"]}" needs {listed}: a list, with one for each channel.'
            )
        if sensor["channels"] not in (None, len(sensor[listed])):
            raise InputError(f"[sensor] channels is {sensor['channels']}, but {listed} lists another number.")
        sensor["channels"] = len(sensor[listed])
    columns = sensor["columns"]
    if columns and sensor["channels"] and max(columns) >= sensor["channels"]:
        raise InputError(f"[sensor] columns count from 0, so the last is {sensor['channels'] - 1}.")
    if model and not columns:
        sensor["channels"] = sensor["channels"] or len(model.channels)
    used = len(columns) if columns else sensor["channels"]
    if model and used != len(model.channels):
        raise InputError(
            f"the sensor gives {used} channel(s), and the model takes {len(model.channels)}. "
            f"Choose them with [sensor] {listed or 'columns'}, or train on all of them."
        )
    for name in ("scale", "offset"):
        if len(sensor[name]) not in (1, used):
            raise InputError(f"[sensor] {name} should be one number, or one for each channel: set channels.")
    if 0 in sensor["scale"]:
        raise InputError("[sensor] scale cannot be 0.")


def _fit_model(sensor: dict[str, Any], model: "Model") -> None:
    if sensor["rate"] and not math.isclose(sensor["rate"], model.rate, rel_tol=limits.RATE_TOLERANCE):
        raise InputError(
            f"[sensor] rate is {sensor['rate']:g} Hz, and the model's is {model.rate:g} Hz. "
            "Change the rate, or train on recordings from this sensor."
        )
    if sensor["format"] == "windows" and sensor["window"] not in (None, model.window):
        raise InputError(
            f"a line holds {sensor['window']} samples, and the model takes {model.window}. "
            f"Train with --window {sensor['window']}."
        )
    sensor.update(rate=model.rate, window=model.window)


def _check_baud(sensor: dict[str, Any], is_chosen: bool) -> float:
    """Refuse a link that is too slow. Return the seconds that a window sent in a burst may take."""
    channels, form = sensor["channels"] or 1, sensor["format"]
    if sensor["snapshots"] and form == "lines":
        raise InputError('snapshots need format = "frames": a line cannot say where a capture begins.')
    if sensor["snapshots"] or form == "windows" or not sensor["rate"]:
        return sensor["window"] * channels * (10 if form == "windows" else 4.5) * 10 / sensor["baud"]
    # The least that can work, at ten bits a byte: 16-bit samples, or three digits and a separator.
    needed = sensor["rate"] * channels * (2.04 if form == "frames" else 4) * 10
    if needed > sensor["baud"] and (is_chosen or form == "lines"):
        way_out = "set snapshots = true" if form == "frames" else 'use format = "frames"'
        raise InputError(
            f"{sensor['baud']} baud cannot carry {channels} channel(s) at {sensor['rate']:g} Hz as {form}, "
            f"which takes at least {math.ceil(needed)}. Raise baud, lower the rate, or {way_out}."
        )
    return 0


def _check_alarm(alarm: dict[str, Any], target: str) -> None:
    if alarm["windows"] % 2 == 0:
        raise InputError("[alarm] windows should be odd, so that there is a majority.")
    if target == "pi" and isinstance(alarm["pin"], str):
        raise InputError("on a Pi, [alarm] pin is a GPIO number, such as 17.")

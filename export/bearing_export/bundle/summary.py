"""The table that `export` prints."""

from bearing_edge.models.manifest import NETWORK_FILES, Manifest

ROW = "{:<15}{:>9}{:>12}{:>15}{:>8}{:>11}{:>8}  {}"


def summary(manifest: Manifest) -> str:
    check, pytorch = manifest["check"], manifest["pytorch"]
    size_kb, score = f"{pytorch['weights'] * 4e-3:.1f}", f"{pytorch['score']:.5g}"
    lines = [
        f"{manifest['model']}: {check['score_name']} on {check['inputs']} inputs that calibration did not see",
        ROW.format("", "Size kB", "Latency µs", "Largest error", "Drift", "Score", "Change", "Layers in int8"),
        ROW.format("PyTorch", size_kb, pytorch["latency_us"], "", "", score, "", ""),
        *(_row(manifest, name) for name in NETWORK_FILES if name in manifest["files"]),
        "* is what `run` loads. Latency is this machine's, at batch 1 on one thread.",
    ]
    return "\n".join(line.rstrip() for line in lines)


def _row(manifest: Manifest, name: str) -> str:
    facts, before = manifest["files"][name], manifest["pytorch"]["score"]
    precision, suffix = name.split(".")
    quantized = facts.get("int8_layers")
    return ROW.format(
        name + (" *" if manifest["prefer"][suffix] == precision else ""),
        f"{facts['bytes'] / 1000:.1f}",
        facts["latency_us"],
        f"{facts['largest_error']:.1e}",
        f"{facts['drift']:.2%}",
        f"{facts['score']:.5g}",
        f"{(facts['score'] - before) / (abs(before) or 1):+.2%}",
        f"{quantized} of {quantized + facts['float_layers']}" if quantized else "",
    )

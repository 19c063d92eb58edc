from pathlib import Path

import click

from edgesv.cli.options import FILE, home_option, json_option
from edgesv.cli.output import emit, say, warn
from edgesv.errors import needs_extra
from edgesv.export.npz import write_export
from edgesv.store.files import write_private
from edgesv.store.home import Home


@click.command("export")
@click.argument("out", metavar="OUT.npz|OUT.onnx", type=FILE)
@home_option
@json_option
def command(out: Path, home: Home, as_json: bool) -> None:
    """Write the compiled verifier: an npz for `edgesv init --from`, or the mixture pipeline as one ONNX graph."""
    home.refuse_as_output(out)
    if out.suffix.lower() == ".npz":
        write_export(home, out)
    elif out.suffix.lower() == ".onnx":
        with needs_extra("onnx"):
            from edgesv.export.onnx_graph import streaming_graph

        bundle = home.bundle()
        write_private(out, streaming_graph(bundle).SerializeToString())
        if bundle.site.confirm:
            warn("the graph holds the mixtures only, not the confirm model")
    else:
        raise click.UsageError(f"{out}: the name must end in .npz or .onnx")
    size_bytes = out.stat().st_size
    emit({"file": str(out), "bytes": size_bytes}) if as_json else say(f"Wrote {out} ({size_bytes / 1e6:.1f} MB).")

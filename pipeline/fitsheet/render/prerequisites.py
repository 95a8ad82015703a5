"""What must be in place before a report can be made."""

import base64
import io
from difflib import get_close_matches
from pathlib import Path

from fitsheet.config.report import Report
from fitsheet.errors import ConfigError
from fitsheet.render.pdf.typesetting import load_weasyprint
from fitsheet.resources import bundled

_LARGEST_LOGO = 2_000_000


def check_prerequisites(report: Report) -> None:
    if not {"html", "pdf"} & set(report.formats):
        return
    if report.templates and not report.templates.is_dir():
        raise ConfigError(f"report.templates: {report.templates} is not a folder. Paths start at the config's folder.")
    known = sorted(
        {
            path.name.removesuffix(".html.j2")
            for folder in template_folders(report)
            for path in folder.glob("sections/*.html.j2")
        }
    )
    for name in report.sections:
        if name not in known:
            close = "".join(f" Did you mean {match!r}?" for match in get_close_matches(name, known, 1))
            raise ConfigError(f"report.sections: there is no section {name!r}.{close} There are: {', '.join(known)}.")
    if report.logo:
        logo_address(report.logo)
    if report.templates:
        from fitsheet.render.templating import check_syntax

        check_syntax(report)
    if "pdf" in report.formats and not _pango_loads():
        load_weasyprint()


def template_folders(report: Report) -> list[Path]:
    return [folder for folder in (report.templates, bundled("templates")) if folder]


def logo_address(path: Path) -> str:
    """The logo as a data: address."""
    from PIL import Image

    if not path.is_file():
        raise ConfigError(f"report.logo: there is no file {path}. Paths start at the config's folder.")
    if path.stat().st_size > _LARGEST_LOGO:
        raise ConfigError(f"report.logo: {path} is larger than {_LARGEST_LOGO // 10**6} MB. Use a smaller picture.")
    content = path.read_bytes()
    if path.suffix.lower() == ".svg" and b"<svg" in content:
        kind = "svg+xml"
    else:
        try:
            with Image.open(io.BytesIO(content), formats=("PNG", "JPEG")) as image:
                image.load()
                kind = str(image.format).lower()
        except (OSError, Image.DecompressionBombError):
            raise ConfigError(f"report.logo: {path} is not a whole PNG, JPEG or SVG picture. Save it again.") from None
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def _pango_loads() -> bool:
    """A quick yes in the usual case, which spares this process the import of WeasyPrint."""
    import ctypes

    try:
        ctypes.CDLL("libpangoft2-1.0.so.0")
    except OSError:
        return False
    return True

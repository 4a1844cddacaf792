"""The open-licence fonts that training draws with, and the families kept back to judge it."""

import functools
import string
from dataclasses import dataclass
from pathlib import Path

import matplotlib
from PIL import ImageFont

from hsbox.errors import InputError

SYSTEM_FONTS = Path("/usr/share/fonts")
RECIPE_FONT = Path(matplotlib.get_data_path()) / "fonts" / "ttf" / "DejaVuSans-Bold.ttf"

# Debian package -> file names, without their endings.
_BOLD = {
    "fonts-adf-gillius": ["GilliusADF-Bold"],
    "fonts-adf-tribun": ["TribunADFStd-Bold"],
    "fonts-adf-universalis": ["UniversalisADFStd-Bold"],
    "fonts-adf-verana": ["VeranaSans-Bold"],
    "fonts-b612": ["B612-Bold"],
    "fonts-cabin": ["Cabin-Bold"],
    "fonts-cantarell": ["Cantarell-Bold", "Cantarell-ExtraBold"],
    "fonts-cmu": ["cmunbx", "cmunsx"],
    "fonts-comfortaa": ["Comfortaa-Bold"],
    "fonts-courier-prime": ["Courier Prime Bold"],
    "fonts-crosextra-caladea": ["Caladea-Bold"],
    "fonts-dejavu-core": ["DejaVuSans-Bold", "DejaVuSansMono-Bold", "DejaVuSerif-Bold"],
    "fonts-freefont-ttf": ["FreeSansBold", "FreeSerifBold"],
    "fonts-go": ["Go-Bold", "Go-Mono-Bold"],
    "fonts-inter": ["Inter-Bold", "Inter-SemiBold"],
    "fonts-karla": ["Karla-ExtraBold"],
    "fonts-league-spartan": ["LeagueSpartan-Bold"],
    "fonts-linuxlibertine": ["LinBiolinum_RB", "LinLibertine_RB"],
    "fonts-manrope": ["Manrope-ExtraBold"],
    "fonts-open-sans": ["OpenSans-Bold", "OpenSans-ExtraBold", "OpenSans-Semibold"],
    "fonts-oxygen": ["Oxygen-Sans-Bold"],
    "fonts-quicksand": ["Quicksand-Bold"],
    "fonts-roboto-slab": ["RobotoSlab-Bold"],
    "fonts-roboto-unhinted": ["Roboto-Black", "Roboto-Bold", "RobotoCondensed-Bold"],
    "fonts-sil-andika": ["Andika-Bold"],
    "fonts-sil-charis": ["CharisSIL-Bold"],
    "fonts-sora": ["Sora-Bold"],
    "fonts-tuffy": ["Tuffy_Bold"],
    "fonts-vollkorn": ["Vollkorn-Bold"],
}
_OTHER = {
    "fonts-breip": ["Breip"],
    "fonts-cabin": ["Cabin-Medium", "Cabin-BoldItalic"],
    "fonts-comic-neue": ["ComicNeue-Bold"],
    "fonts-crosextra-caladea": ["Caladea-Regular", "Caladea-BoldItalic"],
    "fonts-dancingscript": ["DancingScript-Bold"],
    "fonts-dejavu-core": ["DejaVuSans"],
    "fonts-dkg-handwriting": ["dkgBd"],
    "fonts-freefont-ttf": ["FreeSans", "FreeSerif", "FreeSansBoldOblique", "FreeSerifBoldItalic"],
    "fonts-humor-sans": ["Humor-Sans"],
    "fonts-leckerli-one": ["LeckerliOne-Regular"],
    "fonts-lobster": ["lobster"],
    "fonts-open-sans": ["OpenSans-Regular", "OpenSans-BoldItalic", "OpenSans-CondBold"],
    "fonts-roboto-slab": ["RobotoSlab-Regular"],
}
_HELD_OUT_BOLD = {
    "fonts-clear-sans": ["ClearSans-Bold"],
    "fonts-crosextra-carlito": ["Carlito-Bold"],
    "fonts-liberation": ["LiberationSans-Bold", "LiberationSerif-Bold"],
    "fonts-paratype": ["PTS75F", "PTF75F"],
}
_HELD_OUT_OTHER = {
    "fonts-crosextra-carlito": ["Carlito-Regular"],
    "fonts-kaushanscript": ["KaushanScript-Regular"],
    "fonts-paratype": ["PTF55F"],
    "fonts-rufscript": ["Rufscript010"],
}


@dataclass(frozen=True)
class Fonts:
    """Upright bold faces, which a 1.7 mm spot reads best, and the rest: regular, italic, cursive and handwriting."""

    bold: tuple[Path, ...]
    other: tuple[Path, ...]


def training_fonts(folder: Path = SYSTEM_FONTS) -> Fonts:
    """The fonts of the shipped models."""
    return _find(folder, _BOLD, _OTHER)


def held_out_fonts(folder: Path = SYSTEM_FONTS) -> Fonts:
    """Fonts from families that training never sees."""
    return _find(folder, _HELD_OUT_BOLD, _HELD_OUT_OTHER)


def fonts_in(folder: Path) -> Fonts:
    """Every TrueType and OpenType font under `folder`, all equally likely."""
    found = tuple(sorted(path for path in folder.rglob("*") if path.suffix.lower() in (".ttf", ".otf")))
    if not found:
        raise InputError(f"{folder} holds no .ttf or .otf file.", "Give a folder of fonts.")
    for path in found:
        try:
            drawn = face(path, 40).getmask(string.ascii_uppercase).getbbox()
        except OSError:
            drawn = None
        if drawn is None:
            raise InputError(f"{path} is not a font with Latin letters.", "Move it out of the folder.")
    return Fonts(found, found)


@functools.cache
def face(font: Path, size: int) -> ImageFont.FreeTypeFont:
    """A font opened at a size in pixels."""
    return ImageFont.truetype(font, size, layout_engine=ImageFont.Layout.BASIC)


def _find(folder: Path, *groups: dict[str, list[str]]) -> Fonts:
    found = {path.stem: path for path in sorted(folder.rglob("*.[ot]tf"))}
    missing = {package for group in groups for package, names in group.items() if not found.keys() >= set(names)}
    if missing:
        raise InputError(f"Fonts are missing from {folder}.", f"Run: sudo apt install {' '.join(sorted(missing))}")
    return Fonts(*(tuple(found[name] for names in group.values() for name in names) for group in groups))

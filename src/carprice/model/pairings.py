"""Categories whose values go together, as a model does with its make."""

import msgspec

from carprice.data.display import Naming


class Pairing(msgspec.Struct, frozen=True):
    """For each well-known level of the column `fine`, the levels of `broad` seen with it."""

    fine: str
    broad: str
    partners: dict[str, list[str]]
    well_known: list[str]

    def notes(self, naming: Naming, fine: list[str], broad: list[str]) -> list[str]:
        """What to say of each pair of values, or "" where it is no surprise."""
        seen_with = self.partners.get
        return [
            "" if other in seen_with(level, (other,)) else self._note(naming, level, other)
            for level, other in zip(fine, broad, strict=True)
        ]

    def _note(self, naming: Naming, fine: str, broad: str) -> str:
        if broad not in self.well_known:
            return ""
        usual = ", ".join(naming.value(self.broad, partner) for partner in self.partners[fine][:3])
        return (
            f"{naming.label(self.broad)} '{naming.value(self.broad, broad)}' was never seen with "
            f"{naming.label(self.fine)} '{naming.value(self.fine, fine)}', which goes with {usual}"
        )

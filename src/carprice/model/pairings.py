"""Categories whose values go together, as a model does with its make."""

import msgspec

from carprice.data.display import Naming


class Pairing(msgspec.Struct, frozen=True):
    """For each well-known level of the column `fine`, the levels of `broad` seen with it."""

    fine: str
    broad: str
    partners: dict[str, list[str]]
    well_known: list[str]

    def note(self, naming: Naming, fine: str, broad: str) -> str:
        """What to say of this pair of values, or "" if it is no surprise."""
        seen = self.partners.get(fine, [broad])
        if broad in seen or broad not in self.well_known:
            return ""
        usual = ", ".join(naming.value(self.broad, partner) for partner in seen[:3])
        return (
            f"{naming.label(self.broad)} '{naming.value(self.broad, broad)}' was never seen with "
            f"{naming.label(self.fine)} '{naming.value(self.fine, fine)}', which goes with {usual}"
        )

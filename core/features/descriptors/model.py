"""The part of the model that maps audio to raw feature vectors."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from oddly.core.features.descriptors.layout import REVISION
from oddly.core.features.descriptors.model_file import Arrays, compute_digest, read_section
from oddly.core.features.descriptors.rbm_features import RbmFeatures
from oddly.core.features.descriptors.spectra import FilterBanks


@dataclass(frozen=True)
class FeatureModel:
    banks: FilterBanks
    rbm_features: RbmFeatures

    @cached_property
    def version(self) -> str:
        """Code revision and digest of the arrays. Only vectors of one version are comparable."""
        return f"{REVISION}-{compute_digest(*self.to_sections().values())}"

    def to_sections(self) -> dict[str, Arrays]:
        return {"banks": self.banks.to_arrays(), "learnt": self.rbm_features.to_arrays()}

    @classmethod
    def read(cls, path: Path) -> Self:
        banks, layers = read_section(path, "banks"), read_section(path, "learnt")
        return cls(FilterBanks.from_arrays(banks), RbmFeatures.from_arrays(layers))

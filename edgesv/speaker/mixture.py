"""The two kinds of mixture stage."""

from edgesv.speaker.gmm_ubm import LikelihoodModel
from edgesv.speaker.supervector import SupervectorModel

Mixture = SupervectorModel | LikelihoodModel

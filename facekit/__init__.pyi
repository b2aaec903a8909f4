from . import data as data
from . import head as head
from . import models as models
from .analyzer import Analyzer as Analyzer
from .batch.ray_stage import AnalyzeBatch as AnalyzeBatch
from .classic.cascade.classifier import CASCADE_DO_CANNY_PRUNING as CASCADE_DO_CANNY_PRUNING
from .classic.cascade.classifier import CASCADE_DO_ROUGH_SEARCH as CASCADE_DO_ROUGH_SEARCH
from .classic.cascade.classifier import CASCADE_FIND_BIGGEST_OBJECT as CASCADE_FIND_BIGGEST_OBJECT
from .classic.cascade.classifier import CASCADE_SCALE_IMAGE as CASCADE_SCALE_IMAGE
from .classic.cascade.classifier import CascadeClassifier as CascadeClassifier
from .classic.shape import Aam as Aam
from .classic.shape import AamFit as AamFit
from .classic.shape import sift as sift
from .classic.templates import TemplateMatch as TemplateMatch
from .classic.templates import find_template as find_template
from .classic.templates import match_template as match_template
from .errors import DeviceError as DeviceError
from .errors import ImageError as ImageError
from .errors import ModelError as ModelError
from .render.faces import Faces as Faces

__version__: str

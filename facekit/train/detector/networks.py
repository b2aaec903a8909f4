"""The detector's two networks."""

from facekit.train.nn.network import ConvNet, Layer

CELL_PX = 8

# 2,350 multiply-adds a pixel. With half as many, easy AP was 0.016 lower.
SEARCH_LAYERS = (
    Layer(32, size=6, stride=4),
    Layer(48, stride=2),
    Layer(48),
    Layer(48, skip=2),
    Layer(80, stride=2),
    Layer(80),
    Layer(80, skip=5),
    Layer(80),
    Layer(80, skip=7),
    Layer(48, size=1, skip=4),
    Layer(32),
)
SEARCH_OUTPUTS = (5,)  # for each cell: score logit, centre offset (x, y) and log size (w, h)

# 7.4 million multiply-adds a crop of 48 pixels.
VERIFIER_LAYERS = (
    Layer(32, size=6, stride=4),
    Layer(32),
    Layer(64, stride=2),
    Layer(64),
    Layer(64, skip=3),
    Layer(96, stride=2),
    Layer(96),
    Layer(96, skip=6),
    Layer(128, stride=3),
)
VERIFIER_OUTPUTS = (1, 4, 2)  # score logit; centre offset and log size; cosine and sine of the roll


def new_search_network() -> ConvNet:
    network = ConvNet(SEARCH_LAYERS, SEARCH_OUTPUTS)
    network.heads.get_parameter("0.bias").data[0] = -4  # nearly every cell is background
    return network


def new_verifier_network() -> ConvNet:
    return ConvNet(VERIFIER_LAYERS, VERIFIER_OUTPUTS)

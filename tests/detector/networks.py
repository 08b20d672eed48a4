"""Tiny ONNX detectors, written byte by byte. They see colours: a red cell is a person, green a dog and blue a car."""

import numpy as np

STRIDES = (8, 16, 32)
PERSON, CAR, DOG, CHAIR = 0, 2, 16, 56  # in COCO
SEEN_SIDE = 32  # of every box, round the centre of a coloured cell of the coarsest grid
FLOAT, INT64 = 1, 7


def varint(value):
    value %= 2**64
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + varint(value >> 7)


def field(number, *values):
    """A protobuf field, repeated for each value."""
    encoded = b""
    for value in values:
        if isinstance(value, int):
            encoded += varint(number << 3) + varint(value)
        else:
            value = value.encode() if isinstance(value, str) else value
            encoded += varint(number << 3 | 2) + varint(len(value)) + value
    return encoded


def value_info(name, shape):
    dimensions = field(1, *(field(1 if isinstance(side, int) else 2, side) for side in shape))
    return field(1, name) + field(2, field(1, field(1, FLOAT) + field(2, dimensions)))


class Graph:
    def __init__(self):
        self._nodes, self._weights = [], []

    def add(self, operator, *inputs, **attributes):
        """Returns the name of the node's output. An input is such a name, or an array."""
        output = f"node{len(self._nodes)}"
        names = [given if isinstance(given, str) else self._weight(given) for given in inputs]
        options = [
            field(1, key)
            + (field(3, value) + field(20, 2) if isinstance(value, int) else field(8, *value) + field(20, 7))
            for key, value in attributes.items()
        ]
        self._nodes.append(field(1, *names) + field(2, output) + field(4, operator) + field(5, *options))
        return output

    def _weight(self, array):
        name, kind = f"weight{len(self._weights)}", INT64 if array.dtype == np.int64 else FLOAT
        data = array.astype("<i8" if kind == INT64 else "<f4").tobytes()
        self._weights.append(field(1, *array.shape) + field(2, kind) + field(8, name) + field(9, data))
        return name

    def write(self, path, size, output, names=None):
        ends = field(11, value_info("images", (1, 3, size[1], size[0]))) + field(12, value_info(output, (1, "a", "b")))
        graph = field(1, *self._nodes) + field(2, "tiny") + field(5, *self._weights) + ends
        metadata = field(14, field(1, "names") + field(2, str(dict(enumerate(names))))) if names else b""
        path.write_bytes(field(1, 7) + field(7, graph) + field(8, field(2, 11)) + metadata)
        return path


def cell_columns(graph, weights, bias):
    """(1, channels, cells): a linear function of each cell's mean colour. The finer grids see nothing."""
    levels = []
    for stride in STRIDES:
        means = graph.add("AveragePool", "images", kernel_shape=(stride, stride), strides=(stride, stride))
        seen = weights[..., None, None] * (stride == STRIDES[-1])
        cells = graph.add("Conv", means, seen, bias, kernel_shape=(1, 1))
        levels.append(graph.add("Reshape", cells, np.array([1, len(bias), -1])))
    return graph.add("Concat", *levels, axis=2)


def write_yolox(path, *, classes=80, red=PERSON, offset=0.5, gain=1):
    """It declares 416x416 and runs at any size, as the real one does."""
    graph, weights, bias = Graph(), np.zeros((5 + classes, 3)), np.zeros(5 + classes)
    bias[:2], bias[4] = offset, 0.9 * gain
    for channel, index in enumerate((CAR, DOG, red)):  # BGR, 0 to 255
        weights[5 + index % classes, channel] = 1 / 255
    return graph.write(path, (416, 416), graph.add("Transpose", cell_columns(graph, weights, bias), perm=(0, 2, 1)))


def write_ultralytics(path, size=(320, 320), *, names=None, rgb=(PERSON, DOG, CAR)):
    """It runs at `size` alone, since its cells' centres are constants."""
    channels = 4 + (len(names) if names else 80)
    graph, weights, bias = Graph(), np.zeros((channels, 3)), np.zeros(channels)
    bias[2:4] = SEEN_SIDE
    for channel, index in enumerate(rgb):  # 0 to 1
        weights[4 + index, channel] = 0.9
    centres = [(x, y) for s in STRIDES for y in range(s // 2, size[1], s) for x in range(s // 2, size[0], s)]
    constants = np.pad(np.transpose(centres), ((0, channels - 2), (0, 0)))[None].astype(float)
    return graph.write(path, size, graph.add("Add", cell_columns(graph, weights, bias), constants), names)

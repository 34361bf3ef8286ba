"""Token merging (Bolya and others, 2023), as OpenVINO nodes."""

import numpy as np

from semfeat_os.encoders.engine import op
from semfeat_os.encoders.layers import Node, floats, ints, tokens_between


def merge_tokens(x: Node, sizes: Node, length: int, count: int) -> tuple[Node, Node]:
    """Averages `count` odd tokens of (batch, length, width) into the even tokens that they resemble most.

    `sizes` is (batch, length, 1): how many patches each token stands for. The class token stays first and alone.
    """
    odd, even = np.arange(1, length, 2, dtype=np.int32), np.arange(0, length, 2, dtype=np.int32)
    unit = op.normalize_l2(op.mvn(x, ints(-1), True, 1e-5, "inside_sqrt"), ints(-1), 1e-9, "add")
    likeness = op.matmul(op.gather(unit, odd, 1), op.gather(unit, even, 1), False, True)
    nearest = op.topk(op.add(likeness, floats(np.where(even == 0, -9, 0))), 1, 2, "max", "value")
    order = op.topk(op.squeeze(nearest.output(0), ints(2)), len(odd), 1, "max", "value").output(1)
    leaving, staying = tokens_between(order, 0, count), tokens_between(order, count, len(odd))
    targets = op.gather(op.squeeze(nearest.output(1), ints(2)), leaving, 1, 1)
    routes = op.one_hot(targets, len(even), floats(1), floats(0), 1)
    leaving, staying = op.gather(odd, leaving, 0), op.gather(odd, staying, 0)

    def summed(values: Node) -> Node:
        arrived = op.matmul(routes, op.gather(values, leaving, 1, 1), False, False)
        return op.concat([op.add(op.gather(values, even, 1), arrived), op.gather(values, staying, 1, 1)], 1)

    merged_sizes = summed(sizes)
    return op.divide(summed(op.multiply(x, sizes)), merged_sizes), merged_sizes

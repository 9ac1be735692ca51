"""The names that the manual's Python uses without defining them, with small arrays."""

import heddle
import ml_dtypes
import numpy as np

x, w, bias = (np.ones(shape, np.float16) for shape in ((8, 128), (16, 128), 16))
images, filters = np.ones((1, 8, 8, 8), np.float16), np.ones((16, 8, 3, 3), np.float16)
dy = np.ones((1, 16, 4, 4), np.float16)
a, b = np.ones((2, 3, 4, 5), np.float16), np.ones((6, 3), np.float16)

x8, w8 = x.astype(ml_dtypes.float8_e4m3fn), w.astype(ml_dtypes.float8_e4m3fn)
x_scales, weight_scale_inv = np.ones((8, 1), np.float32), np.ones((1, 1), np.float32)
a_bytes, w_bytes, w_zero_points = (np.ones(shape, np.uint8) for shape in ((8, 64), (16, 64), 16))
dense = w * (np.arange(128) % 2).astype(np.float16)

qweight, awq_qweight, qzeros = (np.ones(shape, np.int32) for shape in ((16, 16), (128, 2), (1, 2)))
scales, g_idx = np.ones((1, 16), np.float16), np.zeros(128, np.int32)


def model(inputs):
    return heddle.matmul(inputs, w.T)


# Each candidate costs a compilation.
tuning = heddle.tuning
heddle.tuning = lambda **keywords: tuning(**keywords | {"limit": 1})

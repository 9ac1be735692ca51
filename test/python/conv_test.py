import itertools

import heddle
import numpy as np
from python.common import ArrayTest, exact, optional

torch = optional("torch")


def plain_conv(x, w, stride, padding, dilation, groups=1):
    """Of two axes; padding has a pair for each."""
    x = np.pad(exact(x), [(0, 0), (0, 0), *padding])
    places = [(x.shape[i] - (w.shape[i] - 1) * dilation - 1) // stride + 1 for i in (2, 3)]
    x = x.reshape(x.shape[0], groups, -1, *x.shape[2:])
    w = exact(w).reshape(groups, -1, *w.shape[1:])
    y = 0
    for r, s in itertools.product(*map(range, w.shape[3:])):
        taps = x[..., r * dilation :: stride, s * dilation :: stride][..., : places[0], : places[1]]
        y = y + np.einsum("ngchw,gkc->ngkhw", taps, w[..., r, s])
    return y.reshape(y.shape[0], -1, *places)


class Conv(ArrayTest):
    def test_padding_in_every_form(self):
        x, w = self.random(2, 8, 7, 6), self.random(5, 8, 2, 3)
        for given, pairs in (
            (1, [(1, 1), (1, 1)]),
            ((0, 2), [(0, 0), (2, 2)]),
            ([(0, 1), (2, 0)], [(0, 1), (2, 0)]),
            ("same", [(0, 1), (1, 1)]),
            ("valid", [(0, 0), (0, 0)]),
        ):
            with self.subTest(padding=given):
                self.assert_close(heddle.conv(x, w, padding=given), plain_conv(x, w, 1, pairs, 1))

    def test_the_result_follows_the_layout_and_takes_an_epilogue(self):
        x = np.moveaxis(self.random(2, 6, 5, 16), -1, 1)
        w, bias = self.random(8, 8, 3, 3), self.random(8)
        residual = self.random(8, 1, 1)
        y = heddle.conv(
            x, w, stride=2, padding=2, dilation=2, groups=2, bias=bias, activation="relu",
            residual=residual,
        )  # fmt: skip
        self.assertEqual(y.strides[1], y.itemsize)
        sums = plain_conv(x, w, 2, [(2, 2)] * 2, 2, 2) + exact(bias)[:, None, None]
        self.assert_close(y, np.maximum(sums, 0) + exact(residual))

    def test_the_gradients_are_the_adjoints(self):
        x, w = self.random(2, 4, 7, 8, dtype=np.float64), self.random(6, 2, 3, 2, dtype=np.float64)
        geometry = {"stride": (2, 1), "padding": 1, "groups": 2}
        y = heddle.conv(x, w, **geometry)
        dy = self.random(*y.shape, dtype=np.float64)
        dx = heddle.conv_backward_data(dy, w, x.shape, **geometry)
        dw = heddle.conv_backward_weight(x, dy, w.shape, **geometry)
        self.assertAlmostEqual(np.vdot(dx, x), np.vdot(dy, y), places=10)
        self.assertAlmostEqual(np.vdot(dw, w), np.vdot(dy, y), places=10)
        np.testing.assert_array_equal(heddle.conv_transpose(dy, w, **geometry), dx)
        self.assertEqual(
            heddle.conv_transpose(dy[0], w, output_padding=(1, 0), **geometry).shape, (4, 8, 8)
        )

    def test_output_padding_may_be_under_the_dilation_alone(self):
        y, w = self.random(1, 2, 5, 4), self.random(2, 3, 3, 3)
        wide = heddle.conv_transpose(y, w, dilation=np.array([2, 2]))
        result = heddle.conv_transpose(y, w, dilation=2, padding=2, output_padding=1)
        self.assert_close(result, exact(wide[..., 2:-1, 2:-1]))

    def test_errors_name_the_cause(self):
        x, w = self.random(1, 6, 5, 5), self.random(4, 6, 3, 3)
        for words, call in {
            "covers 7 .3 taps at dilation 3.": lambda: heddle.conv(x, w, dilation=3),
            "4 groups do not divide both the 6 channels": lambda: heddle.conv(x, w, groups=4),
            "stride has 3 values for 2 axes": lambda: heddle.conv(x, w, stride=(1, 1, 1)),
            "needs a stride of 1": lambda: heddle.conv(x, w, stride=2, padding="same"),
            "y is f16 .1, 6, 5, 5.": lambda: heddle.conv_backward_data(x, w, x.shape),
            "output_padding is 1": lambda: heddle.conv_transpose(x[:, :4], w, output_padding=1),
            "channels_last needs a batch": lambda: heddle.conv(x[0], w, channels_last=True),
            "only the forward pass": lambda: heddle.conv_transpose(x[:, :4], w, functor="f"),
            "y overlaps x": lambda: heddle.conv(x, w, padding=1, out=x[:, :4]),
        }.items():
            with self.subTest(words), self.assertRaisesRegex(heddle.Error, words):
                call()
        with self.assertRaisesRegex(TypeError, "stride holds 1.5"):
            heddle.conv(x, w, stride=1.5)

    def test_agrees_with_pytorch(self):
        if torch is None:
            self.skipTest("needs PyTorch")
        device = "cuda" if torch.cuda.is_available() else "cpu"
        for rank in (1, 2, 3) if device == "cuda" else (3,):
            x, w = (
                torch.from_numpy(self.random(*shape, dtype=np.float32)).to(device)
                for shape in ((2, 8, *(9, 6, 5)[:rank]), (12, 4, *(3, 2, 2)[:rank]))
            )
            geometry = {"stride": (2, 1, 1)[:rank], "padding": (1, 2, 0)[:rank], "groups": 2}
            wide = [tensor.double().requires_grad_() for tensor in (x, w)]
            y = getattr(torch.nn.functional, f"conv{rank}d")(*wide, **geometry)
            dy = torch.rand_like(y).float()
            dx, dw = torch.autograd.grad(y, wide, dy.double())
            self.assert_close(heddle.conv(x, w, **geometry), exact(y))
            self.assert_close(heddle.conv_backward_data(dy, w, x.shape, **geometry), exact(dx))
            self.assert_close(heddle.conv_backward_weight(x, dy, w.shape, **geometry), exact(dw))

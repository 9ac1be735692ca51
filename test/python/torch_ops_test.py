"""The operators of heddle.torch against PyTorch's: on the emulator, and on a GPU if there is one.

The cases are small and mostly float64, so that they share a few kernels and a tight tolerance.
"""

import itertools
import os
import random
import subprocess
import sys
import unittest

import heddle
from python.common import recent_torch

torch = recent_torch()
if torch:
    import heddle.torch as ht
    from torch.nn import functional

SEED = int(os.environ.get("HEDDLE_TEST_SEED", "0"))


class Import(unittest.TestCase):
    def test_heddle_alone_does_not_import_pytorch(self):
        code = "import sys, heddle; sys.exit('torch' in sys.modules)"
        self.assertEqual(subprocess.run([sys.executable, "-c", code], check=False).returncode, 0)


def derivatives(function, inputs, order):
    """The result, then the gradients of a fixed function of all that came before, `order` times."""
    found = [function(*inputs)]
    for remaining in reversed(range(order)):
        loss = sum(each.sin().sum() for each in found)
        found += torch.autograd.grad(loss, inputs, create_graph=remaining > 0)
    return found


@unittest.skipUnless(torch, "needs PyTorch")
class OnHost(unittest.TestCase):
    device = "cpu"

    def setUp(self):
        torch.manual_seed(SEED)

    def tensors(self, *shapes, dtype="float64", grad=True):
        options = {"dtype": getattr(torch, dtype), "device": self.device, "requires_grad": grad}
        return [torch.randn(shape, **options) for shape in shapes]

    def assert_same(self, ours, theirs, inputs, order=2):
        found, expected = (derivatives(f, inputs, order) for f in (ours, theirs))
        torch.testing.assert_close(found, expected, rtol=1e-9, atol=1e-9)

    def test_matmul_of_any_ranks(self):
        for shapes in (
            ((3, 5), (5, 7)),
            ((2, 3, 5), (5, 7)),
            ((3, 5), (2, 5, 7)),
            ((2, 1, 3, 5), (3, 5, 7)),
            ((5,), (5,)),
            ((5,), (2, 5, 7)),
            ((2, 3, 5), (5,)),
            ((0, 5), (5, 7)),
            ((3, 0), (0, 7)),
        ):
            with self.subTest(shapes):
                self.assert_same(ht.matmul, torch.matmul, self.tensors(*shapes))

    def test_linear_gives_a_gradient_in_its_weights_layout(self):
        x, w, bias = inputs = self.tensors((2, 3, 5), (7, 5), (7,))
        self.assert_same(ht.linear, functional.linear, inputs)
        (dw,) = torch.autograd.grad(ht.linear(x, w, bias).sin().sum(), w)
        self.assertTrue(dw.is_contiguous())

    def test_the_input_of_a_frozen_layer_may_change_in_place(self):
        def block(x, product, w):
            x = x.sin()
            x += product(x, w)
            return x

        (w,), inputs = self.tensors((5, 5), grad=False), self.tensors((3, 5))
        for each in (block, torch.compile(block, dynamic=True, backend="aot_eager")):
            for ours, theirs in ((ht.linear, functional.linear), (ht.matmul, torch.matmul)):
                self.assert_same(
                    lambda x, f=each, product=ours: f(x, product, w),
                    lambda x, product=theirs: block(x, product, w),
                    inputs,
                    order=2 if each is block else 1,
                )

    def test_lazily_negated_inputs_and_gradients(self):
        def negated(x):
            return torch.complex(x, x * 2).conj().imag

        self.assert_same(
            lambda x, w: negated(ht.linear(negated(x), w)),
            lambda x, w: negated(functional.linear(negated(x), w)),
            self.tensors((3, 5), (7, 5)),
            order=1,
        )

    def test_conv2d(self):
        inputs = self.tensors((2, 4, 6, 5), (6, 2, 3, 2), (6,))
        for geometry in ((2, (1, 0), 1, 2), (1, "same", (2, 1), 2)):
            with self.subTest(geometry):
                self.assert_same(
                    lambda *t, g=geometry: ht.conv2d(*t, *g),
                    lambda *t, g=geometry: functional.conv2d(*t, *g),
                    inputs,
                )

    def test_a_permuted_input_gives_a_result_in_pytorchs_layout(self):
        cube, w = self.tensors((3, 3, 3, 3), (5, 3, 1, 1), grad=False)
        image = cube[0].permute(2, 0, 1)[None]
        for x in (image, *map(cube.permute, itertools.permutations(range(4)))):
            with self.subTest(x.stride()):
                meta = x.new_empty_strided(x.shape, x.stride(), device="meta"), w.to("meta")
                self.assertEqual(ht.conv2d(*meta).stride(), functional.conv2d(x, w).stride())

    def test_a_result_has_channels_last_if_either_operand_has(self):
        x, w = self.tensors((2, 3, 4, 4), (5, 3, 1, 1), grad=False)
        for x_format in (torch.contiguous_format, torch.channels_last):
            for w_format in (torch.contiguous_format, torch.channels_last):
                pair = x.to(memory_format=x_format), w.to(memory_format=w_format)
                last = torch.channels_last in (x_format, w_format)
                y = ht.conv2d(*pair)
                torch.testing.assert_close(y, functional.conv2d(*pair))
                self.assertEqual(y.stride(), (80, 1, 20, 5) if last else (80, 16, 4, 1))

    def test_einsum(self):
        for expression, *shapes in (
            ("bij, bjk -> bki", (2, 3, 5), (2, 5, 7)),
            ("...ij,...jK", (2, 1, 3, 5), (3, 5, 7)),
            ("iij,jk->k", (3, 3, 5), (5, 7)),
            ("ij,jk,kl->il", (3, 5), (5, 7), (7, 3)),
            ("ii", (3, 3)),
        ):
            with self.subTest(expression):
                self.assert_same(
                    lambda *t, e=expression: ht.einsum(e, *t),
                    lambda *t, e=expression: torch.einsum(e, *t),
                    self.tensors(*shapes),
                )

    def test_random_einsums(self):
        draw = random.Random(SEED)
        extents = {"a": 3, "b": 5, "c": 1, "D": 7}
        for _ in range(6):
            terms = ["".join(draw.choices("abcD", k=draw.randint(1, 3))) for _ in range(2)]
            labels = sorted(set("".join(terms)))
            result = "".join(draw.sample(labels, draw.randint(0, len(labels))))
            expression = f"{','.join(terms)}->{result}"
            with self.subTest(expression):
                self.assert_same(
                    lambda *t, e=expression: ht.einsum(e, t),
                    lambda *t, e=expression: torch.einsum(e, t),
                    self.tensors(*([extents[c] for c in term] for term in terms)),
                    order=1,
                )

    def test_the_activation_follows_the_residual_with_or_without_grad(self):
        x, w, bias, whole, row = self.tensors((3, 5), (7, 5), (7,), (3, 7), (2, 1, 7))
        for residual in (whole, row, 1.5):
            expected = functional.silu(functional.linear(x, w, bias) + residual)
            for grad in (False, True):
                with torch.set_grad_enabled(grad):
                    y = ht.linear(x, w, bias, residual=residual, activation="silu")
                torch.testing.assert_close(y, expected)
                self.assertEqual(y.requires_grad, grad)

    def test_an_activation_under_vmap_has_a_gradient(self):
        self.assert_same(
            torch.vmap(lambda x, w: ht.linear(x, w, activation="silu"), (0, None)),
            lambda x, w: functional.silu(functional.linear(x, w)),
            self.tensors((2, 3, 5), (7, 5)),
            order=1,
        )

    def test_autocast(self):
        x, w, bias = inputs = self.tensors((8, 16), (8, 16), (8,), dtype="float32")
        with torch.autocast(self.device, torch.bfloat16):
            found, expected = ht.linear(*inputs), functional.linear(*inputs)
            self.assertEqual(ht.linear(x.double(), w.double()).dtype, torch.float64)
        torch.testing.assert_close(found, expected, rtol=2**-6, atol=2**-6)
        (gradient,) = torch.autograd.grad(found.sum(), bias)
        torch.testing.assert_close(gradient, torch.full_like(bias, 8))

    def test_the_registered_operators_agree_with_their_fakes(self):
        a, b, x, w = self.tensors((2, 3, 5), (5, 7), (2, 3, 4, 4), (5, 3, 1, 1))
        x = x.detach().to(memory_format=torch.channels_last).requires_grad_()
        geometry = [1, 1], [0, 0], [0, 0], [1, 1], 1
        operators = torch.ops.heddle
        for operator, *arguments in (
            (operators.matmul, a, b, None, None, None),
            (operators.linear, a, b.detach().T.contiguous(), None, None, None),
            (operators.conv, x, w, None, None, None, *geometry),
            (operators.einsum, "bij,jk->bik", [a, b]),
        ):
            with self.subTest(str(operator)):
                torch.library.opcheck(operator, arguments)

    def test_compiles_as_one_graph_with_dynamic_shapes(self):
        def network(library, einsum, x, filters, w):
            y = library.conv2d(x, filters).flatten(2).relu()
            return einsum("bij,bkj->bik", *[library.linear(y, w)] * 2) / 100

        compiled = torch.compile(network, fullgraph=True, dynamic=True)
        for batch in (2, 3):
            self.assert_same(
                lambda *t: compiled(ht, ht.einsum, *t),
                lambda *t: network(functional, torch.einsum, *t),
                self.tensors((batch, 3, 4, 4), (5, 3, 1, 1), (7, 16)),
                order=1,
            )

    def test_tracers_and_meta_tensors_meet_the_operator(self):
        from torch.fx.experimental.proxy_tensor import make_fx

        a, b = self.tensors((3, 5), (5, 7), grad=False)
        self.assertIn("heddle.matmul", make_fx(lambda a, b: ht.matmul(a, b))(a, b).code)
        self.assertEqual(ht.matmul(a.to("meta"), b.to("meta")).shape, (3, 7))

    def test_refusals(self):
        a, b, x, w = self.tensors((3, 5), (5, 7), (1, 3, 4, 4), (5, 3, 1, 1))
        for kind, message, call in (
            (TypeError, "not torch.int8", lambda: ht.matmul(a.to(torch.int8), b.to(torch.int8))),
            (heddle.Error, "disagree", lambda: ht.linear(a, b)),
            (heddle.Error, "'tanh', not one of", lambda: ht.matmul(a, b, activation="tanh")),
            (heddle.Error, "stride of 1", lambda: ht.conv2d(x, w, None, 2, "same")),
            (heddle.Error, "3 values for 2 axes", lambda: ht.conv2d(x, w, None, (1, 1, 1))),
            (heddle.Error, "2 dimensions", lambda: ht.conv2d(a, w)),
            (
                NotImplementedError,
                "forward-mode",
                lambda: torch.func.jvp(ht.matmul, (a, b), (a, b)),
            ),
        ):
            with self.subTest(message), self.assertRaisesRegex(kind, message):
                call()


@unittest.skipUnless(torch and torch.cuda.is_available(), "needs PyTorch and a GPU")
class OnGpu(OnHost):
    device = "cuda"

    def test_a_graph_replays_forward_and_backward(self):
        x, w = self.tensors((3, 5), (7, 5))
        graphed = torch.cuda.make_graphed_callables(lambda x, w: ht.linear(x, w), (x, w))
        self.assert_same(graphed, functional.linear, self.tensors((3, 5), (7, 5)), order=1)

    def test_the_compilers_own_graphs(self):
        compiled = torch.compile(ht.linear, fullgraph=True, mode="reduce-overhead")
        for _ in range(4):
            self.assert_same(compiled, functional.linear, self.tensors((3, 5), (7, 5)), order=1)

    def test_tf32_follows_pytorchs_setting(self):
        a, b = self.tensors((512, 512), (512, 512), dtype="float32", grad=False)
        self.addCleanup(torch.set_float32_matmul_precision, "highest")
        for precision, tf32 in ("highest", False), ("high", True):
            torch.set_float32_matmul_precision(precision)
            self.assertTrue(ht.linear(a, b).equal(heddle.matmul(a, b.T, tf32=tf32)))

"""heddle.einsum against NumPy's. HEDDLE_TEST_EXPRESSIONS says how many random ones."""

import os
from typing import Any

import heddle
import numpy as np
from python.common import ArrayTest, exact, optional

torch = optional("torch")
ON_GPU = torch is not None and torch.cuda.is_available()


class Einsum(ArrayTest):
    def check(self, expression: str, *operands: Any, **keywords: Any) -> None:
        result = heddle.einsum(expression, *operands, **keywords)
        wide = [exact(operand) for operand in operands]
        expected = np.asarray(np.einsum(expression, *wide))
        self.assertEqual(tuple(result.shape), expected.shape)
        unit = {"float16": 2**-10, "float32": 2**-21, "float64": 2**-50, "int32": 0, "int8": 0}
        allowed = unit[str(result.dtype).removeprefix("torch.")] * np.einsum(
            expression, *map(abs, wide)
        )
        self.assertTrue((abs(exact(result) - expected) <= allowed + 2**-24 * (allowed > 0)).all())

    def laid_out(self, shape: list[int], dtype: Any) -> Any:
        """In any order of dimensions, some with gaps."""
        order = self.rng.permutation(len(shape))
        steps = self.rng.choice([1, 1, 1, 2], len(shape))
        stored = self.random(*(shape[d] * steps[d] for d in order), dtype=dtype)
        if ON_GPU:
            stored = torch.from_numpy(stored).cuda().permute(np.argsort(order).tolist())
        else:
            stored = stored.transpose(np.argsort(order))
        return stored[(*(slice(None, None, int(step)) for step in steps), ...)]

    def test_random_expressions(self) -> None:
        for _ in range(int(os.environ.get("HEDDLE_TEST_EXPRESSIONS", "12"))):
            extents = {label: int(self.rng.choice([1, 2, 3, 5, 8])) for label in "abcdeZ"}
            terms = [
                "".join(self.rng.choice(list(extents), self.rng.integers(5)))
                for _ in range(self.rng.choice([1, 2, 2, 2, 3]))
            ]
            output = [label for label in sorted(set("".join(terms))) if self.rng.random() < 0.6]
            arrow = "->" + "".join(self.rng.permutation(output)) if self.rng.random() < 0.8 else ""
            operands = []
            for term in terms:
                own = {label: 1 if self.rng.random() < 0.1 else extents[label] for label in term}
                operands.append(self.laid_out([own[label] for label in term], np.float16))
            with self.subTest(expression := ", ".join(terms) + arrow):
                self.check(expression, *operands)

    def test_the_grammar(self) -> None:
        a = np.array([[1, 2], [3, 4]], np.float32)
        for expression in ("ii", "ii->i", "ij->", "ji", "aB", " i j -> j "):
            self.check(expression, a)
        self.check("ij,jk", a, a)
        self.check("i,j", a[0], a[1])
        self.check(",ij", a[0, 0, ...], a)
        self.check("ij,jk", np.ones((2, 1), np.float32), np.ones((3, 2), np.float32))
        self.check("ij,jk", np.ones((2, 0), np.float32), np.ones((0, 3), np.float32))
        self.check("i...", self.random(2, 3, 4))
        self.check("...ij,...jk", self.random(5, 1, 2, 3), self.random(4, 3, 6))

    def test_steps_between_operands_lose_nothing(self) -> None:
        large, small = np.full((4, 4), 200, np.float16), np.full((4, 4), 2**-9, np.float16)
        self.check("ab,bc,cd", large, large, small)
        bytes_ = self.rng.integers(-128, 128, (3, 6, 6)).astype(np.int8)
        self.check("ab,bc,cd", *bytes_)
        self.check("ab,bc", *bytes_[:2])
        long = np.full((1, 40000), 255, np.uint8)
        past_i32 = heddle.einsum("ab,cb,de", long, long, long[:, :2], out_dtype="float32")
        np.testing.assert_allclose(past_i32, 255.0**3 * 40000, rtol=1e-6)

    def test_takes_its_own_scalar_result(self) -> None:
        a = self.random(3, 3, dtype=np.float32)
        self.check(",ij", heddle.einsum("ii", a), a)

    def test_steps_may_have_more_labels_than_a_tensor(self) -> None:
        x = np.ones([2] * 10, np.float32)
        self.assertEqual(
            heddle.einsum("abcdefghij,aklmnopqrs,bcdefklmnt,ghijopqrst", x, x, x, x), 2**20
        )

    def test_the_epilogue(self) -> None:
        a, b, out = self.random(3, 4, 8), self.random(8, 5), self.random(4, 5, 3)
        expected = np.maximum(2 * np.einsum("abk,kc->bca", exact(a), exact(b)) - out, 0)
        result = heddle.einsum("abk,kc->bca", a, b, out=out, alpha=2, beta=-1, activation="relu")
        self.assertIs(result, out)
        self.assert_close(out, expected)

    def test_a_scale_a_bias_and_a_residual(self) -> None:
        a, b, c = self.random(3, 4, 8), self.random(8, 5, 2), self.random(2, 2)
        for expression, operands in (
            ("abk,kcd->abcd", (a, b)),
            ("abk,kcd->cdba", (a, b)),
            ("abk,kcd,de->ceab", (a, b, c)),
            ("abk->kab", (a,)),
        ):
            with self.subTest(expression):
                sums = np.einsum(expression, *map(exact, operands))
                scale, bias = self.random(2, sums.shape[-1])
                residual = self.random(sums.shape[-2], 1)
                result = heddle.einsum(
                    expression,
                    *operands,
                    scale=scale,
                    bias=bias,
                    activation="relu",
                    residual=residual,
                )
                expected = np.maximum(sums * scale + bias, 0) + residual
                self.assert_close(result, expected)
                heddle.einsum(expression, *operands, out=result, residual=result)
                self.assert_close(result, expected + sums)
        with self.assertRaisesRegex(heddle.Error, "a label that both operands"):
            heddle.einsum("ab,ab->b", c, c, bias=c[0])

    def test_errors_point_at_the_label(self) -> None:
        a = self.random(2, 3)
        for expression, operands, words in (
            ("ij->ii", (a,), "label i is in the output twice"),
            ("ij->k", (a,), "label k of the output is in no operand"),
            ("...i->i", (a,), "needs an ellipsis"),
            ("ii", (a,), "label i has the extents 2 and 3"),
            ("ij,jk", (a, a), "label j has the extent 2 in operand 1, but 3"),
            ("i1", (a,), "character 2"),
            ("i..j", (a,), "character 2"),
            ("ijk", (a,), "operand 0 has 3 labels"),
            ("ij,jk", (a,), "2 terms, but 1 operands"),
        ):
            self.assertRaisesRegex(heddle.Error, words, heddle.einsum, expression, *operands)
        with self.assertRaisesRegex(heddle.Error, "the output overlaps operand 0"):
            heddle.einsum("ij->ji", a, out=a.T)

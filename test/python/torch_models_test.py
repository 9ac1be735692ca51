"""heddle.torch.convert and fuse: on the emulator, and on a GPU if there is one."""

import copy
import pickle
import types
import unittest

import heddle
from python.common import optional, recent_torch

torch = recent_torch()
transformers = torch and optional("transformers")
torchvision = torch and optional("torchvision")
if torch:
    import heddle.torch as ht
    from torch import nn
    from torch.utils._python_dispatch import TorchDispatchMode


def operators_of(function, *inputs):
    """The names of the operators that compute something."""
    names = []

    class Log(TorchDispatchMode):
        def __torch_dispatch__(self, operator, _, arguments=(), named=None):
            if not operator.is_view:
                names.append(operator.name().partition(".")[0])
            return operator(*arguments, **named or {})

    with Log():
        function(*inputs)
    return names


def module_of(forward, **children):
    module = type("Block", (nn.Module,), {"forward": forward})()
    for name, child in children.items():
        module.add_module(name, child)
    return module


@unittest.skipUnless(torch, "needs PyTorch")
class OnHost(unittest.TestCase):
    device = "cpu"

    def setUp(self):
        torch.manual_seed(1)

    def seeded(self, model):
        """Zeros and ones would hide a bias or a norm that is left out."""
        with torch.no_grad():
            for tensor in (*model.parameters(), *model.buffers()):
                if tensor.dim() == 1 and tensor.is_floating_point():
                    tensor.uniform_(0.5, 1.5)
        return model.to(self.device, torch.float64).eval()

    def random(self, *shape):
        return torch.randn(shape, dtype=torch.float64, device=self.device)

    def assert_trains_alike(self, model, run):
        converted = ht.convert(copy.deepcopy(model))
        results = []
        for each in (converted, model):
            y = run(each)
            results.append([y, *torch.autograd.grad(y.sin().sum(), list(each.parameters()))])
        torch.testing.assert_close(*results, rtol=1e-9, atol=1e-9)
        return converted

    def assert_fuses(self, model, x, operators):
        fused = ht.fuse(model)
        torch.testing.assert_close(fused(x.clone()), model(x.clone()))
        self.assertEqual(operators_of(fused, x.clone()), operators)
        return fused

    def test_convert_changes_nothing_but_the_classes(self):
        class Doubling(nn.Linear):
            pass

        layers = (
            nn.Linear(5, 5),
            nn.Linear(5, 5),
            Doubling(5, 5),
            nn.Linear(5, 5, dtype=torch.cfloat),
        )
        model = nn.Sequential(*layers)
        model[1].weight = model[0].weight
        before = model.state_dict(keep_vars=True)
        self.assertIs(ht.convert(model), model)
        self.assertEqual(list(map(type, model)), [ht.Linear, ht.Linear, Doubling, nn.Linear])
        after = model.state_dict(keep_vars=True)
        self.assertEqual(*([(k, id(v)) for k, v in each.items()] for each in (before, after)))
        self.assertIs(type(pickle.loads(pickle.dumps(model[0]))), ht.Linear)

    def test_a_weight_that_a_mapped_file_left_unaligned(self):
        layer = nn.Linear(5, 5, dtype=torch.float64)
        moved = torch.frombuffer(bytearray(201), dtype=torch.float64, offset=1).view(5, 5)
        layer.weight.data = moved.copy_(layer.weight.data)
        x = self.random(3, 5).cpu()
        expected = layer(x)
        torch.testing.assert_close(ht.convert(layer)(x), expected)

    def test_padding_modes_and_other_ranks(self):
        for layer, shape in (
            (nn.Conv2d(3, 5, (2, 1), padding="same", padding_mode="reflect"), (2, 3, 4, 4)),
            (nn.Conv1d(3, 5, 1, padding=2, padding_mode="circular"), (3, 6)),
            (nn.Conv3d(3, 5, 1, bias=False), (2, 3, 2, 2, 3)),
        ):
            with self.subTest(layer):
                x = self.random(*shape)
                converted = self.assert_trains_alike(self.seeded(layer), lambda m, x=x: m(x))
                self.assertIn("heddle::conv", operators_of(converted, x))

    @unittest.skipUnless(transformers, "needs transformers")
    def test_gpt2(self):
        config = transformers.GPT2Config(
            vocab_size=11, n_embd=10, n_layer=2, n_head=2, bos_token_id=0, eos_token_id=0
        )
        model = self.seeded(transformers.GPT2LMHeadModel(config))
        tokens = torch.randint(11, (3, 5), device=self.device)
        converted = self.assert_trains_alike(model, lambda m: m(tokens).logits)
        self.assertIs(converted.lm_head.weight, converted.transformer.wte.weight)
        self.assertEqual(operators_of(converted, tokens).count("heddle::matmul"), 8)

        fused = ht.fuse(model)
        self.assertNotIn("aten::tanh", operators_of(fused, tokens))
        for each in (fused, torch.compile(fused, fullgraph=True, backend="aot_eager")):
            torch.testing.assert_close(each(tokens).logits, model(tokens).logits)

    @unittest.skipUnless(torchvision, "needs torchvision")
    def test_a_resnets_blocks_become_convolutions_alone(self):
        block = torchvision.models.resnet.Bottleneck
        shortcut = nn.Sequential(nn.Conv2d(12, 20, 1, 2, bias=False), nn.BatchNorm2d(20))
        model = self.seeded(nn.Sequential(block(12, 5, 2, shortcut), block(20, 5)))
        model.to(memory_format=torch.channels_last)
        x = self.random(2, 12, 4, 4).to(memory_format=torch.channels_last)
        before = copy.deepcopy(model.state_dict())
        fused = self.assert_fuses(model, x, ["heddle::conv"] * 7)
        compiled = torch.compile(fused, fullgraph=True, backend="aot_eager")
        torch.testing.assert_close(compiled(x), model(x))

        fused.half()
        torch.testing.assert_close(model.state_dict(), before, rtol=0, atol=0)
        self.assertIs(type(model[0].conv1), nn.Conv2d)
        with self.assertRaisesRegex(heddle.Error, "for inference"):
            fused.train()(x)

    def test_fuse_keeps_what_else_can_be_seen(self):
        def used_twice(self, x):
            y = self.first(x)
            return y.relu() * y

        def seen_by_another_name(self, x):
            alias = x
            x += self.first(x)
            return self.first(alias).relu()

        def asks_for_a_type(self, x):
            return self.first(x).relu() if isinstance(x, torch.Tensor) else self.first(x).relu() * 2

        def branches(self, x):
            return self.first(x).relu() if x.shape[0] > 1 else x

        def optional_argument(self, x, skip=None):
            return self.first(x).relu() if skip is None else self.first(skip).relu()

        def remembers(self, x):
            self.last = self.first(x).relu()
            return self.last

        product, relu = "heddle::linear", "aten::relu"
        for forward, operators in (
            (used_twice, [product, relu, "aten::mul"]),
            (seen_by_another_name, [product, "aten::add_", product]),
            (asks_for_a_type, [product, relu]),
            (branches, [product, relu]),
            (optional_argument, [product, relu]),
            (remembers, [product, relu]),
        ):
            with self.subTest(forward.__name__):
                model = self.seeded(module_of(forward, first=nn.Linear(5, 5)))
                self.assert_fuses(model, self.random(3, 5), operators)

    def test_a_fused_sequential_still_has_its_own_layers_alone(self):
        model = self.seeded(nn.Sequential(nn.Conv2d(3, 3, 1), nn.BatchNorm2d(3), nn.ReLU()))
        x = self.random(2, 3, 4, 4)
        fused = self.assert_fuses(model, x, ["heddle::conv"])
        self.assertEqual(len(fused), 3)
        for found in (fused(input=x), fused[1:](fused[0](x)), pickle.loads(pickle.dumps(fused))(x)):
            torch.testing.assert_close(found, model(x))

    def test_fuse_keeps_what_a_forward_does_beside_its_graph(self):
        def replaces_a_buffer(self, x):
            self.mean = self.mean / 2 + self.first(x).relu()
            return self.mean

        def fills_a_dict(self, x):
            self.seen.update(y=self.first(x).relu() + self.seen["y"])
            return self.seen["y"]

        def counts(self, x):
            self.state.calls += 1
            return self.first(x).relu() * self.state.calls

        def changes_a_tensor(self, x):
            self.steps.add_(1)
            return self.first(x).relu() * float(self.steps)

        def squares_in_place(self, x):
            y = alias = self.first(x).relu()
            y **= 2
            return alias

        def asks_for_a_dtype(self, x):
            return self.first(x).relu() * (2 if x.dtype is torch.float64 else 1)

        def catches(self, x):
            try:
                return self.first(x).relu() * len(x)
            except RuntimeError:
                return self.first(x).relu()

        for forward in (
            *(replaces_a_buffer, fills_a_dict, counts, changes_a_tensor),
            *(squares_in_place, asks_for_a_dtype, catches),
        ):
            with self.subTest(forward.__name__):
                model = module_of(forward, first=nn.Linear(5, 5))
                model.register_buffer("mean", torch.zeros(5))
                model.seen, model.state = {"y": 0}, types.SimpleNamespace(calls=0)
                model.steps = torch.zeros(())
                fused, x = ht.fuse(self.seeded(model)), self.random(3, 5)
                for _ in range(2):
                    torch.testing.assert_close(fused(x), model(x))

    def test_a_sum_in_place_keeps_its_type_under_autocast(self):
        def forward(self, x):
            y = self.layer(x)
            y += x
            return y

        model = module_of(forward, layer=nn.Linear(8, 8)).to(self.device)
        x = torch.randn(3, 8, device=self.device)
        with torch.autocast(self.device, torch.bfloat16):
            torch.testing.assert_close(ht.fuse(model)(x), model(x), rtol=2**-6, atol=2**-6)

    def test_fuse_keeps_hooks(self):
        model = self.seeded(nn.Sequential(nn.Linear(5, 5), nn.ReLU(), nn.Linear(5, 5), nn.ReLU()))
        model[0].register_forward_hook(lambda _, __, y: -y)
        operators = ["heddle::linear", "aten::neg", "aten::relu", "heddle::linear"]
        self.assert_fuses(model, self.random(3, 5), operators)


@unittest.skipUnless(torch and torch.cuda.is_available(), "needs PyTorch and a GPU")
class OnGpu(OnHost):
    device = "cuda"

"""What is done with an `Array`, as text that runs with either package."""

from .operations import each

CREATION = [
    *(
        f"push(np.arange(6).reshape(2, 3).astype('{dtype}'))"
        for dtype in [
            "bool",
            "int8",
            "uint8",
            "int16",
            "uint16",
            "int32",
            "uint32",
            "int64",
            "uint64",
            "float64",
            ">u2",
        ]
    ),
    *each(
        "push asarray from_array Array.from_array",
        "[1, 2]",
        "[[1.5]], int",
        "np.ones((1, 2, 1)), np.uint8",
    ),
    *each(
        "push", "3.5", "U2, float", "np.ones((2, 2, 2, 2))", "np.ones(2, complex)", "(1, 2)", "[]"
    ),
    "push(np.float32([300.7, -2.7]), np.uint8)",
    "push(np.float16([1.5]))",
    "push(pull(F3).T), push(U2) is U2, pull(F3), pull(np.ones(2)), np.array(U2, np.float32)",
    "(it := push(pull(F2), mtype='image')), it.mtype, U2.mtype",
    *each("zeros ones Array.zeros Array.ones", "(3,)", "(2, 3), int", "(1, 2, 3), np.uint8"),
    *each("zeros_like ones_like Array.zeros_like", "U2", "np.ones((2, 1))", "F3, np.int16"),
    *each("full Array.full", "(2, 2), 7", "(3,), 1.5", "(2,), 7, np.uint8"),
    "full_like(U2, 3.7), Array.full_like(U2, 3.7, float)",
    *each("arange Array.arange", "4", "1, 2, 0.25", "5, 0, -2, np.int8"),
    *each("linspace", "0, 1, 5", "0, 10, 4, False, int"),
    *each("eye", "2", "2, 4, 1, np.uint8"),
    *(
        f"(it := {call}).shape, it.dtype"
        for call in [
            *each("create", "(2, 3)", "[4]", "U2", "(1, 1, 2), int", "(2, 3), bool"),
            *each("create_like empty_like create_labels_like", "U2", "np.ones((2, 1))"),
            *each("empty Array.empty", "(2, 3)", "(2,), np.uint8"),
            "create_like(F3, np.uint8)",
            "Array.create((2, 3), np.dtype(np.uint8), 'buffer', get_device())",
        ]
    ),
    "[is_image(it) for it in (U2, np.ones(2), [1], (1,), 3, 'a', None)]",
]

PROPERTIES = [
    *(
        f"[{name}.shape, {name}.ndim, {name}.size, {name}.dtype, {name}.itemsize, {name}.nbytes, "
        f"{name}.width, {name}.height, {name}.depth, len({name}), {name}.T, {name}.real, "
        f"{name}.imag, {name}.tolist(), list({name})]"
        for name in ("F1", "U2", "F3")
    ),
    *each("U2.reshape", "63", "(9, 7)", "3, -1, 7", "5"),
    *each("U2.astype", "float", "int", "np.int8", "bool", "np.uint8"),
    *each("ODD[:,7:].astype F3.astype", "np.uint8", "np.int32"),
    "U2.mT, F3.mT",
    "F3.ravel(), F3.flatten(), U2.copy(), U2.astype(np.uint8, copy=False) is U2",
    "F3[:1, :, :1].squeeze(), F3[:1, :, :1].squeeze(0)",
    "U2.clip(20, 90), F3.clip(max=1), F3.round(), U2.round()",
    *each("U2.item F3.item", "3", "1, 2"),
    *each("float int bool Array.item", "push([2.5])"),
    *(
        "bool(U2)",
        "float(U2)",
        "U2.astype(str)",
        "F3.astype(int, 'same_kind')",
        "len({U2, V2, U2})",
    ),
    "U2.squeeze() is U2, F3[[[0, 1], [1, 2], [3, 4]]], create(pull(U2)).shape",
    "np.add(F2, 1, out=np.zeros((7, 9), np.float32))",
    "U2.fill(3.7), U2",
    "U2.set(np.ones((7, 9))), U2",
    "U2.set(np.ones((2, 2)))",
    "U2.set(np.uint8([[1, 2, 3]]), (1, 2), (1, 3))",
    "U2.get(), F3.get((1, 2, 3), (2, 1, 3))",
    "str(U2[:2]), (U2.flags.c_contiguous, U2.flags.writeable)",
    "np.from_dlpack(U2)",
    *each("from_dlpack Array.from_dlpack", "np.float32([[1, 2]])", "U2, copy=True"),
    "(it := U2.reshape(63), it.fill(1), U2)[2]",
    "(it := from_dlpack(U2, copy=False), it.fill(1), U2)[2]",
    "(it := U2[1:3], it.fill(1), U2)[2]",
    "(it := copy_module.deepcopy(U2), it.fill(1), U2)[2]",
]

OPERATORS = [
    *(
        pair.replace("?", symbol)
        for symbol in [
            "+",
            "-",
            "*",
            "/",
            "//",
            "%",
            "**",
            "<",
            "<=",
            ">",
            ">=",
            "==",
            "!=",
            "&",
            "|",
            "^",
        ]
        for pair in (
            "Q2 ? (R2 + 1).astype(np.uint8)",
            "F3 ? Q3.clip(1, 2)",
            "I2 ? Q2.clip(1, 2)",
            "U2 ? 2",
            "G3 ? 1.5",
            "3 ? G3",
        )
    ),
    *(
        f"operator.i{name}({operands})"
        for name in ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow"]
        for operands in ("U2, 2", "U2, Q2 + 1", "F3, Q3 + 1")
    ),
    *(f"{symbol}{name}" for symbol in "-+~" for name in ("Q2", "I2", "F3")),
    "abs(I2), abs(F3), abs(U2)",
    "U2 + V2, U2 * V2, U2 - V2",
    "U2 + np.ones((7, 9), np.uint8), np.ones((7, 9), np.uint8) + U2, U2 * np.float64(2)",
    "L2 + L2.astype(np.int32), U2 + U2.astype(np.int8), U2 + U2.astype(np.uint16)",
    "F3 + F3[0], F3[:, :1] * F3[:1], U2 > U2[0], U2[:, :1] + F1[:3]",
    "U2 + F1",
    "operator.iadd(F3, F3[0])",
    "I2 // 7, I2 % 7, I2 % -7, F3 % 2",
    "U2 == None",
    "operator.iadd(U2, 0.7)",
    "operator.itruediv(U2, V2)",
]

REDUCTIONS = [
    *each(
        " ".join(
            f"Q2.{it} G3.{it}"
            for it in [
                "sum",
                "prod",
                "mean",
                "std",
                "var",
                "min",
                "max",
                "any",
                "all",
                "argmin",
                "argmax",
            ]
        ),
        "",
        "axis=0",
        "axis=-1, keepdims=True",
    ),
    *each("U3.sum F3.max U3.mean F3.std", "axis=(0, 2)", "axis=1", "keepdims=True", "axis=3"),
    *each("U2.sum U2.mean U2.std Q2.prod", "axis=1, dtype=np.int32", "dtype=np.uint16"),
    "F3.std(ddof=1), F3.var(1, ddof=1), F1.sum(axis=0), F1.max(0, keepdims=True)",
    "(it := np.zeros(9, np.float32), U2.max(axis=0, out=it), it)[2]",
    "U2.sum(0, out=zeros((9,)))",
    *each("np.sum np.max np.mean np.std np.argmax np.any", "U2", "F3, axis=1"),
]

UFUNCS = [
    *each(
        "np.sqrt np.exp np.exp2 np.log np.log2 np.log10 np.sin np.cos np.tan np.tanh np.abs "
        "np.negative np.positive np.square np.sign np.floor np.ceil np.trunc np.rint np.cbrt "
        "np.reciprocal np.isnan np.isfinite np.logical_not np.deg2rad np.log1p",
        "Q2.clip(1, 3)",
        "G3",
    ),
    *each(
        "np.add np.subtract np.multiply np.divide np.floor_divide np.mod np.power np.maximum "
        "np.minimum np.greater np.less_equal np.equal np.logical_and np.logical_xor np.hypot "
        "np.arctan2 np.fmod",
        "Q2, Q2.clip(1, 2)",
        "G3, 2",
    ),
    "np.add(U2, 1, out=F2), F2",
    "np.add.reduce(F3, axis=1), np.add.accumulate(F1)",
    "np.concatenate([U2, V2]), np.clip(F3, 0, 1), np.array_equal(U2, U2), np.round(F3)",
]

KEYS = [
    *(
        "1",
        "-1",
        "4",
        "1, 2",
        "1, 2, 3",
        "-1, -1, -1",
        ":",
        "...",
        "1:3",
        "::2",
        "::-1",
        "2:2",
        "1:2",
    ),
    *(":, 1", ":, :, 1", "..., 1:3", "1, ..., 2", "1, :, ::-2", "1:3, 2:4, 3:9", "-3:-1, 4:1:-1"),
    *(
        "None, 1",
        "0, 0, 0, 0",
        "[0, 2]",
        "[0, 1], [1, 2], [3, 4]",
        "np.int64(1)",
        "F3 > 7",
        "pull(F3) > 7",
    ),
]
INDEXING = [
    *(f"F3[{key}]" for key in KEYS),
    *(f"(F3.__setitem__(np.s_[{key}], 50), F3)[1]" for key in KEYS),
    "U2[1], U2[:, 1], U2[1, 2], U2[1:2, 2:3], F1[2], F1[1:3], "
    "U2[[0, 1], [2, 3]], U2[(0, 1), (2, 3)]",
    *(
        f"(U2.__setitem__(np.s_[{key}], {value}), U2)[1]"
        for key, value in [
            ("1", "np.arange(9)"),
            (":3, 2:5", "K2"),
            ("::3, ::3", "pull(K2)"),
            (":2, :3", "[1, 2, 3]"),
            (":, 0", "V2[:, 1]"),
            ("0, 0", "300.5"),
            (":2", "np.ones(4)"),
            ("[0, 1], [2, 3]", "[5, 6]"),
        ]
    ),
]

KERNELS = [
    *each(
        "evaluate", "'a + b * c', {'a': U2, 'b': F2, 'c': 2.0}", "'a > pow(b, 2)', dict(a=F3, b=G3)"
    ),
    "evaluate('a / b + fabs(-a) + fmax(a, 1.5f)', {'a': U2, 'b': V2})",
    "evaluate('(a > 2 && a < 5) ? a : !b', {'a': F3, 'b': Q3})",
    "evaluate('a + 1', {'a': U2})",
]

CASES = [*CREATION, *PROPERTIES, *OPERATORS, *REDUCTIONS, *UFUNCS, *INDEXING, *KERNELS]

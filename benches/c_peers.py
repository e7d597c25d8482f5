"""The C peers, each built whole-program at its best optimisation level."""

import sys
import tarfile
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from common import GCC_FLAGS, WORK, Array, run
from emulator import Cost, Machine

LEVELS = ("-O2", "-O3", "-Os", "-Ofast")
UNROLL = '_Pragma("GCC unroll 256")'
# CMSIS-DSP's source package leaves this header to the vendor.
CMSIS_COMPILER = """
#include <arm_acle.h>
#include <stdint.h>
#define __STATIC_FORCEINLINE static inline __attribute__((always_inline))
#define __STATIC_INLINE static inline
#define __ALIGNED(n) __attribute__((aligned(n)))
#define __CLZ __builtin_clz
#define __SSAT(x, n) ((x) >= 1 << ((n) - 1) ? (1 << ((n) - 1)) - 1 : (x))
#ifdef __ARM_FEATURE_DSP
#define __SMLAD __smlad
#define __SMLALD __smlald
#define __SXTB16 __sxtb16
#define __ROR(x, n) ((uint32_t)(x) >> (n) | (uint32_t)(x) << (32 - (n)))
#endif
"""
PHIS = (
    "static float phi(float z) { return 0.5f * erfcf(-z * 0.70710678f); }",
    # Abramowitz and Stegun, 7.1.26
    """static float phi(float z) {
        float x = fabsf(z) * 0.70710678f, t = 1 / (1 + 0.3275911f * x);
        float tail = t * (0.127414796f + t * (-0.142248368f + t * (0.7107068705f
            + t * (-0.7265760135f + t * 0.5307027145f)))) * expf(-x * x);
        return z < 0 ? tail : 1 - tail; }""",
)


@cache
def cmsis() -> Path:
    folder = WORK / "cmsisdsp-1.10.3"
    if not folder.exists():
        download = ["download", "--no-deps", "--no-binary", "cmsisdsp", "cmsisdsp==1.10.3"]
        run(sys.executable, "-m", "pip", *download, "-d", WORK)
        with tarfile.open(f"{folder}.tar.gz") as archive:
            archive.extractall(WORK, filter="data")
    (folder / "Include" / "cmsis_compiler.h").write_text(CMSIS_COMPILER)
    return folder


def build(name: str, source: str, core: str, *flags: object) -> Path:
    path = WORK / f"{name}.c"
    path.write_text("#include <math.h>\n#include <stdint.h>\n" + source)
    link = [
        "-nostartfiles",
        "--specs=nano.specs",
        "--specs=nosys.specs",
        "-Wl,--gc-sections,-e,entry",
    ]
    sections = ["-flto", "-ffunction-sections", "-fdata-sections", "-fsingle-precision-constant"]
    elf = path.with_suffix(".elf")
    run("arm-none-eabi-gcc", *GCC_FLAGS[core], *link, *sections, path, *flags, "-lm", "-o", elf)
    return elf


def best(variants: list[tuple[str, Array]], core: str) -> Cost:
    """The cheapest of these sources at any level, each run on its own form of the rows."""
    flags = [
        "-DARM_MATH_LOOPUNROLL",
        f"-I{cmsis()}/Include",
        f"-I{cmsis()}/PrivateInclude",
        f"-I{cmsis()}/Source/BasicMathFunctions",
    ]
    trials = [(source, rows, level) for source, rows in variants for level in LEVELS]

    def compile_one(at: int) -> Path:
        return build(f"peer{at}", trials[at][0], core, trials[at][2], *flags)

    with ThreadPoolExecutor(2) as pool:
        built = zip(pool.map(compile_one, range(len(trials))), trials, strict=True)
        machines = [(Machine(elf, core), trial[1]) for elf, trial in built]
    machine, rows = min(machines, key=lambda pair: pair[0].measure(pair[1][:20]).mean)
    return machine.measure(rows)


def array(kind: str, name: str, values: Array) -> str:
    return f"static {kind} {name}[] = {{{', '.join(map(str, values.tolist()))}}};\n"


def dot(kind: str, weights: Array, result: str) -> tuple[str, str]:
    """CMSIS-DSP's dot product of `x` and the weights, into `sum`."""
    element = "float" if kind == "f32" else f"{kind}_t"
    head = f'#include "arm_dot_prod_{kind}.c"\n' + array(f"const {element}", "w", weights)
    return head, f"{result} sum; arm_dot_prod_{kind}(x, w, {len(weights)}, &sum);"


def m2cgen(weights: Array) -> tuple[str, str]:
    """m2cgen's expression, edited to `float`."""
    import m2cgen
    from sklearn.linear_model import LinearRegression

    model = LinearRegression()
    model.coef_, model.intercept_ = weights, 0.25
    source = m2cgen.export_to_c(model).replace("double", "float")
    return source.replace("float score", "static float score"), "float sum = score((float *)x);"


def probit(
    model: dict[str, Any], rows: Array, probability: bool, centring: bool
) -> list[tuple[str, Array]]:
    weights = np.array([term["weight"] for term in model["terms"]])
    loop = f"for (int i = 0; i < {len(weights)}; i++)"
    kind, z = "float", "sum"
    if rows.dtype == np.int16:
        scale = 30_000 / np.abs(weights).max() / 8
        whole = (weights * scale).astype(int)
        kind, z = "int16_t", f"(int32_t)sum * {1 / scale}f"
        plain = array("const int16_t", "w", whole), f"int32_t sum = 7; {loop} sum += w[i] * x[i];"
        sums = [dot("q15", whole, "q63_t"), plain]
    elif centring:
        centres = np.array([term["centre"] for term in model["terms"]])
        # Not const, or -Ofast folds the centres into the bias.
        head = array("const float", "w", weights) + array("float", "c", centres).replace(
            "static", "__attribute__((used))"
        )
        terms = " + ".join(f"w[{i}] * (x[{i}] - c[{i}])" for i in range(len(weights)))
        sums = [
            (head, f"float sum = 0.25f + {terms};"),
            (head, f"float sum = 0.25f; {loop} sum += w[i] * (x[i] - c[i]);"),
        ]
    else:
        sums = [dot("f32", weights, "float"), m2cgen(weights)]
    endings = (
        [(phi, "float", f"phi({z})") for phi in PHIS] if probability else [("", "int", "sum > 0")]
    )
    return [
        (f"{head}\n{phi}\n{returns} entry(const {kind} *x) {{ {body} return {result}; }}", rows)
        for head, body in sums
        for phi, returns, result in endings
    ]


def winnow(model: dict[str, Any], bits: Array) -> list[tuple[str, Array]]:
    exact = np.zeros(bits.shape[1])
    for term in model["terms"]:
        exact[term["term"]] = term["weight"]
    weights = (127 * exact / np.abs(exact).max()).round().astype(int)
    skip = f"for (int i = 0; i < {len(weights)}; i++) if (x[i]) sum += w[i];"
    sums = [
        ("int8", array("const float", "w", weights), f"float sum = 0; {skip}"),
        ("int8", array("const int32_t", "w", weights), f"int32_t sum = 0; {skip}"),
        ("int8", array("const int32_t", "w", weights), f"int32_t sum = 0; {UNROLL} {skip}"),
        ("int8", *dot("q7", weights, "q31_t")),
        ("int16", *dot("q15", weights, "q63_t")),
    ]
    return [
        (f"{head} int entry(const {kind}_t *x) {{ {body} return sum > 99; }}", bits.astype(kind))
        for kind, head, body in sums
    ]


def winnow_update(bits: Array) -> list[tuple[str, Array]]:
    """The last column is the label. Every call sums and then updates, as ours is made to."""
    count = bits.shape[1] - 1
    each = f"for (int i = 0; i < {count}; i++) if (x[i])"
    source = array("float", "w", np.ones(count)) + (
        f"int entry(const int8_t *x) {{ float sum = 0, by = x[{count}] ? 2.0f : 0.5f; "
        f"{each} sum += w[i]; {each} w[i] *= by; return sum > {count / 2}f; }}"
    )
    return [(source, bits.astype(np.int8))]


def forest(x: Array, y: Array, trees: int = 10, depth: int = 10) -> tuple[Any, str]:
    """A random forest, and emlearn's C for it."""
    import emlearn
    from sklearn.ensemble import RandomForestClassifier

    model = RandomForestClassifier(trees, max_depth=depth, random_state=0).fit(x, y)
    source = emlearn.convert(model, method="inline", dtype="float").save(name="forest")
    return (
        model,
        f"{source}\nint entry(const float *x) {{ return forest_predict(x, {x.shape[1]}); }}",
    )

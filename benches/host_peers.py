"""The peers that host.py times, each as a whole process: python host_peers.py JOB FILE"""

import json
import sys


def statsmodels(path: str, method: str) -> None:
    import numpy as np
    import polars
    from statsmodels.discrete.discrete_model import Probit

    frame = polars.read_csv(path)
    x = frame.select(polars.lit(1.0), polars.exclude("label")).to_numpy()
    model = Probit(frame["label"].to_numpy().astype(np.float64), x, hasconst=True, check_rank=False)
    options = {"skip_hessian": True} if method == "lbfgs" else {}
    print(json.dumps(model.fit(method=method, disp=False, **options).params.tolist()))


def vowpal_wabbit(path: str) -> None:
    import pylibvw

    flags = ["-d", path, "--loss_function", "logistic", "--quiet", "-f", f"{path}.model"]
    workspace = pylibvw.vw(flags)
    workspace.run_parser()
    workspace.finish()


def forest(path: str) -> None:
    import emlearn
    from sklearn.ensemble import RandomForestClassifier

    if path.endswith(".svm"):
        from sklearn.datasets import load_svmlight_file

        x, y = load_svmlight_file(path)
    else:
        import polars

        frame = polars.read_csv(path, infer_schema_length=None)
        x, y = frame.drop("label"), frame["label"].to_numpy()
        if words := x.select(polars.col(polars.String)).columns:
            x = x.to_dummies(words)
        x = x.fill_null(0).to_numpy()
    model = RandomForestClassifier(10, max_depth=10, random_state=0).fit(x, y)
    print(emlearn.convert(model, method="inline", dtype="float").save(name="forest"))


if __name__ == "__main__":
    job, path = sys.argv[1:]
    if job == "vw":
        vowpal_wabbit(path)
    elif job == "forest":
        forest(path)
    else:
        statsmodels(path, job)

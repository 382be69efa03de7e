rule matrix:
    """Fit the cross-platform models to one table of runs, so that a report need not."""
    input:
        notebook=ancient(MATRIX),
        modules=sources.modules_of(MATRIX),
        # Thousands of logs count as one value; checking each would slow every build.
        runs=lambda w: [] if w.dataset == "spechpc" else plan.datasets[w.dataset],
    output:
        directory(f"{MODELS}/{{dataset}}"),
        executed="data/derived/notebooks/matrix/{dataset}.ipynb",
    log:
        "data/derived/logs/matrix-{dataset}.log",
    wildcard_constraints:
        dataset=one_of(plan.datasets),
    params:
        code=sources.code_digest(MATRIX),
        files=lambda w: sources.digest(*(f"{x} {os.path.getsize(x)}" for x in plan.datasets[w.dataset] if w.dataset == "spechpc")),
        settings=lambda w: plan.matrix_parameters(w.dataset),
    shell:
        "{PYTHON} helpers.workflow.execute {input.notebook} {output.executed} --log {log}"
        " --parameters {params.settings:q}"


rule report:
    """Audit one study, and analyse every run that holds its experiments."""
    input:
        notebook=lambda w: report_notebook(w.study),
        modules=lambda w: sources.modules_of(report_notebook(w.study)),
        data=lambda w: plan.data(w.study),
        runs=lambda w: plan.run_files(w.study),
    output:
        executed="data/derived/notebooks/{study}.ipynb",
        tables=directory("data/derived/tables/{study}"),
        figures=directory("figures/{study}"),
    log:
        "data/derived/logs/{study}.log",
    params:
        settings=lambda w: plan.report_parameters(w.study),
        absent=lambda w: plan.absent(w.study),
    shell:
        "JAX_PLATFORMS=cpu {PYTHON} helpers.workflow.execute {input.notebook} {output.executed}"
        " --log {log} --parameters {params.settings:q} --absent {params.absent}"


rule ledger:
    input:
        expand("data/derived/tables/{study}", study=plan.reports),
    output:
        "data/derived/{table,claims|findings}.csv",
    params:
        parts=lambda w: [
            f"data/derived/tables/{study}/{w.table}.csv"
            for study in (STUDIES if w.table == "claims" else plan.reports)
        ],
    localrule: True
    shell:
        "{PYTHON} helpers.workflow.site join {output} {params.parts}"


rule tables:
    """Copy every table beside the pages, so that reports/ can be moved as a whole."""
    input:
        "data/derived/claims.csv",
        "data/derived/findings.csv",
        expand("data/derived/tables/{study}", study=plan.reports),
        plan.run_files(),
    output:
        directory("reports/tables"),
    params:
        pairs=site_tables(),
    localrule: True
    shell:
        "{PYTHON} helpers.workflow.site mirror {output} {params.pairs:q}"


rule index:
    input:
        notebook="notebooks/index.ipynb",
        modules=sources.modules_of("notebooks/index.ipynb"),
        tables="reports/tables",
        figures=expand("figures/{study}", study=STUDIES),
    output:
        "data/derived/notebooks/index.ipynb",
    log:
        "data/derived/logs/index.log",
    params:
        settings=json.dumps({"tables_from": "reports/tables", "figures_from": "figures"}),
    shell:
        "{PYTHON} helpers.workflow.execute {input.notebook} {output} --log {log}"
        " --parameters {params.settings:q}"


rule report_page:
    input:
        executed="data/derived/notebooks/{name}.ipynb",
        renderer=RENDERER,
    output:
        "reports/{name}.html",
    wildcard_constraints:
        name=one_of([*plan.reports, "index"]),
    params:
        source=lambda w: "notebooks/index.ipynb" if w.name == "index" else report_notebook(w.name),
        home=lambda w: "../" * w.name.count("/") + "index.html",
    localrule: True
    shell:
        "{PYTHON} helpers.workflow.render {params.source} {output} --report {input.executed}"
        " --home {params.home}"


rule experiment_page:
    """An experiment's notebook as a page, with outputs if this build ran it."""
    input:
        notebook=lambda w: plan.notebook(w.experiment),
        executed=lambda w: plan.outputs_of(w.experiment),
        renderer=RENDERER,
    output:
        "reports/notebooks/{experiment}.html",
    wildcard_constraints:
        experiment=one_of(plan.settings),
    localrule: True
    shell:
        "{PYTHON} helpers.workflow.render {input.notebook} {output} --home ../index.html"
        " --outputs {input.executed}"


rule matrix_page:
    input:
        notebook=MATRIX,
        renderer=RENDERER,
    output:
        "reports/notebooks/crossplatform-matrix.html",
    localrule: True
    shell:
        "{PYTHON} helpers.workflow.render {input.notebook} {output} --home ../index.html"

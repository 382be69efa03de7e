rule model:
    """Fit a study's slow model to stored data, so that its report need not."""
    input:
        notebook=ancient(lambda w: plan.models[w.model].notebook),
        data=lambda w: plan.models[w.model].inputs,
    output:
        directory(f"{MODELS}/{{model}}"),
        executed="data/derived/notebooks/models/{model}.ipynb",
    log:
        "data/derived/logs/models/{model}.log",
    wildcard_constraints:
        model=models(needs_a_run=False),
    params:
        code=lambda w: sources.code_digest(plan.models[w.model].notebook),
        used=lambda w: plan.watched(f"models/{w.model}"),
        stamp=lambda w: plan.models[w.model].stamp,
        settings=lambda w: plan.model_parameters(w.model),
    priority: 3  # it is long, and needs nothing that is measured, so it starts first
    shell:
        "{PYTHON} breakeven.build.execute {input.notebook} {output.executed} --log {log}"
        " --parameters {params.settings:q} --used {params.used:q}"


use rule model as model_of_a_run with:
    # It waits for the end of the timing, when there is other work for the cores beside it.
    wildcard_constraints:
        model=models(needs_a_run=True),
    priority: 1


rule report:
    """Audit one study, and analyse every run that holds its experiments."""
    input:
        notebook=lambda w: plan.reports[w.report].notebook,
        data=lambda w: plan.report_inputs(w.report),
    output:
        executed="data/derived/notebooks/{report}.ipynb",
        tables=directory("data/derived/tables/{report}"),
        figures=directory("figures/{report}"),
    log:
        "data/derived/logs/{report}.log",
    wildcard_constraints:
        report=one_of(plan.reports),
    params:
        used=lambda w: plan.watched(f"reports/{w.report}"),
        settings=lambda w: plan.report_parameters(w.report),
    shell:
        "JAX_PLATFORMS=cpu {PYTHON} breakeven.build.execute {input.notebook} {output.executed}"
        " --log {log} --parameters {params.settings:q} --used {params.used:q}"


rule ledger:
    input:
        expand("data/derived/tables/{report}", report=plan.reports),
    output:
        "data/derived/{table,claims|findings}.csv",
    params:
        parts=lambda w: [f"data/derived/tables/{name}/{w.table}.csv" for name in plan.reports],
    localrule: True
    shell:
        "{PYTHON} breakeven.build.site join {output} {params.parts}"


rule tables:
    """Copy every table beside the pages, so that reports/ can be moved as a whole."""
    input:
        "data/derived/claims.csv",
        "data/derived/findings.csv",
        expand("data/derived/tables/{report}", report=plan.reports),
        expand("reports/{report}.html", report=plan.reports),  # each writes its own part first
        plan.runs.files(),
    output:
        directory("reports/tables"),
    params:
        pairs=pages.tables(),
    localrule: True
    shell:
        "{PYTHON} breakeven.build.site mirror {output} {params.pairs:q}"


rule index:
    input:
        notebook=INDEX,
        tables="reports/tables",
        figures=expand("figures/{report}", report=plan.reports),
    output:
        "data/derived/notebooks/index.ipynb",
    log:
        "data/derived/logs/index.log",
    params:
        settings=json.dumps({"tables_from": "reports/tables", "figures_from": "figures"}),
        pages=SITE,
        used=lambda w: plan.watched("index"),
    shell:
        "{PYTHON} breakeven.build.execute {input.notebook} {output} --log {log}"
        " --parameters {params.settings:q} --used {params.used:q}"

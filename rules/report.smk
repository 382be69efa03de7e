rule report:
    """Audit one study, and analyse every run that holds its experiments."""
    input:
        notebook="notebooks/{study}/report.ipynb",
        modules=lambda w: sources.modules_of(f"notebooks/{w.study}/report.ipynb"),
        published=lambda w: published_files(w.study),
        runs=lambda w: plan.run_files(w.study),
    output:
        executed="data/derived/notebooks/{study}.ipynb",
        tables=directory("data/derived/tables/{study}"),
        figures=directory("figures/{study}"),
    log:
        "data/derived/logs/{study}.log",
    params:
        settings=lambda w: json.dumps(
            {
                "run_folders": plan.run_folders(w.study),
                "tables_to": "data/derived/tables",
                "figures_to": "figures",
            }
        ),
        absent=lambda w: plan.absent(w.study),
    shell:
        "JAX_PLATFORMS=cpu {PYTHON} helpers.workflow.execute {input.notebook} {output.executed}"
        " --log {log} --parameters {params.settings:q} --absent {params.absent}"


rule ledger:
    input:
        expand("data/derived/tables/{study}", study=STUDIES),
    output:
        "data/derived/{table,claims|findings}.csv",
    params:
        parts=expand("data/derived/tables/{study}/{{table}}.csv", study=STUDIES),
    localrule: True
    shell:
        "{PYTHON} helpers.workflow.site join {output} {params.parts}"


rule tables:
    """Copy every table beside the pages, so that reports/ can be moved as a whole."""
    input:
        "data/derived/claims.csv",
        "data/derived/findings.csv",
        expand("data/derived/tables/{study}", study=STUDIES),
        plan.run_files(),
        published_files("*"),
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
        name=one_of([*STUDIES, "index"]),
    params:
        source=lambda w: "notebooks/index.ipynb" if w.name == "index" else f"notebooks/{w.name}/report.ipynb",
    localrule: True
    shell:
        "{PYTHON} helpers.workflow.render {params.source} {output} --report {input.executed}"


rule experiment_page:
    """An experiment's notebook as a page, with outputs if this build ran it."""
    input:
        notebook=lambda w: plan.notebook(w.experiment),
        executed=lambda w: plan.outputs_of(w.experiment),
        renderer=RENDERER,
    output:
        "reports/notebooks/{experiment}.html",
    localrule: True
    shell:
        "{PYTHON} helpers.workflow.render {input.notebook} {output} --home ../index.html"
        " --outputs {input.executed}"

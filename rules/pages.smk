RENDERER = sources.renderer()


rule report_page:
    input:
        notebook=lambda w: pages.notebook(f"{w.name}.html"),
        executed="data/derived/notebooks/{name}.ipynb",
        renderer=RENDERER,
    output:
        "reports/{name}.html",
    wildcard_constraints:
        name=one_of([*plan.reports, "index"]),
    params:
        links=lambda w: json.dumps(pages.links(f"{w.name}.html")),
    localrule: True
    shell:
        "{PYTHON} breakeven.build.render {input.notebook} {wildcards.name}.html --folded"
        " --executed {input.executed} --links {params.links:q}"


# Each experiment's notebook, ending in the results of the first run that holds it.
for study, names in pages.experiments_by_study().items():
    notebooks = sorted({plan.experiments[name].notebook for name in names})

    rule:
        name:
            f"experiment_pages_{study.replace('-', '_')}"
        input:
            notebooks,
            sorted({file for each in notebooks for file in sources.modules_of(each)}),
            [file for name in names for file in plan.outputs_of(name)],
            plan.runs.files(names),
            RENDERER,
        output:
            [f"reports/notebooks/{name}.html" for name in names],
        log:
            f"data/derived/logs/pages/{study}.log",
        params:
            pages=as_param([pages.of_experiment(name) for name in names]),
        localrule: True
        shell:
            "JAX_PLATFORMS=cpu {PYTHON} breakeven.build.experiment_pages {params.pages:q} --log {log}"


rule model_page:
    input:
        notebook=lambda w: pages.models[w.name].notebook,
        executed=lambda w: f"data/derived/notebooks/models/{pages.models[w.name].name}.ipynb",
        renderer=RENDERER,
    output:
        "reports/notebooks/{name}.html",
    wildcard_constraints:
        name=one_of(pages.models),
    params:
        links=lambda w: json.dumps(pages.links(f"notebooks/{w.name}.html")),
    localrule: True
    shell:
        "{PYTHON} breakeven.build.render {input.notebook} notebooks/{wildcards.name}.html"
        " --executed {input.executed} --links {params.links:q}"

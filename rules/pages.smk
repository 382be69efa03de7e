# A page's links come on standard input, since with a few more runs they outgrow an argument.
RENDERER = sources.renderer()


rule report_page:
    """With its tables and its experiments' pages, so that its links work if it is built alone."""
    input:
        notebook=lambda w: pages.notebook(f"{w.name}.html"),
        executed="data/derived/notebooks/{name}.ipynb",
        tables="data/derived/tables/{name}",
        linked=lambda w: pages.linked_from(w.name),
        renderer=RENDERER,
    output:
        "reports/{name}.html",
    wildcard_constraints:
        name=one_of(plan.reports),
    params:
        links=lambda w: json.dumps(pages.links(f"{w.name}.html")),
        reports=as_param(pages.reports()),
    localrule: True
    shell:
        "({PYTHON} breakeven.build.site mirror reports/tables/{wildcards.name} {input.tables}=.) &&"
        " {PYTHON} breakeven.build.render {input.notebook} {wildcards.name}.html"
        " --executed {input.executed} --reports {params.reports:q} <<< {params.links:q}"


rule index_page:
    input:
        notebook=INDEX,
        executed="data/derived/notebooks/index.ipynb",
        renderer=RENDERER,
    output:
        "reports/index.html",
    params:
        links=as_param(pages.links("index.html")),
    localrule: True
    shell:
        "{PYTHON} breakeven.build.render {input.notebook} index.html"
        " --executed {input.executed} <<< {params.links:q}"


# Each experiment's notebook, with the results of every run that holds it.
for group, names in pages.experiments_by_report().items():
    notebooks = sorted({plan.experiments[name].notebook for name in names})

    rule:
        name:
            f"experiment_pages_{group.replace('/', '_')}"
        input:
            notebooks,
            [file for name in names for file in plan.outputs_of(name)],
            plan.runs.files(names),
            RENDERER,
        output:
            [f"reports/notebooks/{name}.html" for name in names],
        log:
            f"data/derived/logs/pages/{group}.log",
        params:
            pages=as_param([pages.of_experiment(name) for name in names]),
            used=lambda w, group=group: plan.watched(f"pages/{group}"),
        localrule: True
        shell:
            "JAX_PLATFORMS=cpu {PYTHON} breakeven.build.experiment_pages --log {log}"
            " --used {params.used:q} <<< {params.pages:q}"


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
        " --executed {input.executed} <<< {params.links:q}"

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
        links=lambda w: pages.links(f"{w.name}.html"),
    localrule: True
    shell:
        "{PYTHON} breakeven.build.render {input.notebook} {wildcards.name}.html --folded"
        " --executed {input.executed} --links {params.links:q}"


rule experiment_page:
    """An experiment's notebook, ending in the results of the first run that holds it."""
    input:
        notebook=lambda w: plan.experiments[w.name].notebook,
        modules=lambda w: sources.modules_of(plan.experiments[w.name].notebook),
        executed=lambda w: plan.outputs_of(w.name),
        runs=lambda w: plan.runs.files([w.name]),
        renderer=RENDERER,
    output:
        "reports/notebooks/{name}.html",
    log:
        "data/derived/logs/pages/{name}.log",
    wildcard_constraints:
        name=one_of(plan.experiments),
    params:
        results=lambda w: plan.result_parameters(w.name),
        links=lambda w: pages.links(f"notebooks/{w.name}.html"),
    localrule: True
    shell:
        "JAX_PLATFORMS=cpu {PYTHON} breakeven.build.experiment_page {input.notebook}"
        " notebooks/{wildcards.name}.html --log {log} --links {params.links:q}"
        " --executed {input.executed} --results {params.results:q}"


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
        links=lambda w: pages.links(f"notebooks/{w.name}.html"),
    localrule: True
    shell:
        "{PYTHON} breakeven.build.render {input.notebook} notebooks/{wildcards.name}.html"
        " --executed {input.executed} --links {params.links:q}"

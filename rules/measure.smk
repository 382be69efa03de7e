rule measure:
    """Run one experiment's notebook. It claims every core, so that nothing runs beside it."""
    input:
        # The notebook counts through params.code, so that editing its prose measures nothing.
        notebook=ancient(lambda w: plan.notebook(w.experiment)),
        modules=lambda w: plan.code(w.experiment),
    output:
        # update: the last samples stay in place until the new ones are whole.
        samples=update(f"{plan.live}/{{experiment}}.csv"),
        record=update(f"{plan.live}/{{experiment}}.json"),
        executed=plan.executed("{experiment}"),
    log:
        f"data/derived/logs/{plan.config.protocol}/{{experiment}}.log",
    wildcard_constraints:
        experiment=one_of(name for name in plan.timed if not plan.settings[name].uses_gpu),
    params:
        code=lambda w: CODE[w.experiment],
        settings=lambda w: plan.parameters(w.experiment),
        peers=lambda w: plan.peer_versions(w.experiment),
    threads: workflow.cores
    priority: 1
    resources:
        harness=lambda w: plan.harness(w.experiment),  # not a param, so a new limit reruns nothing
    shell:
        "{PYTHON} helpers.workflow.execute {input.notebook} {output.executed} --log {log}"
        " --parameters {params.settings:q} --parameters {resources.harness:q}"
        " --timeout-s {SWEEP_LIMIT_S}"


use rule measure as measure_on_gpu with:
    # The same, under a name by which a cluster profile can send it to a GPU partition.
    wildcard_constraints:
        experiment=one_of(name for name in plan.timed if plan.settings[name].uses_gpu),


SWEEP_LIMIT_S = round(200 * plan.limit_s() + 3600)


rule peers:
    """Also benchmark other tools. Install them first:
    ./run pip install -c requirements.lock -e ".[peers]" """
    input:
        SITE,


rule retry_one:
    output:
        temp("data/derived/retried/{experiment}.ipynb"),
    log:
        f"data/derived/logs/{plan.config.protocol}/{{experiment}}-retry.log",
    params:
        notebook=lambda w: plan.notebook(w.experiment),
        settings=lambda w: plan.parameters(w.experiment),
        harness=lambda w: plan.harness(w.experiment, retry=True),
    threads: workflow.cores
    shell:
        "{PYTHON} helpers.workflow.execute {params.notebook} {output} --log {log}"
        " --parameters {params.settings:q} --parameters {params.harness:q}"
        " --timeout-s {SWEEP_LIMIT_S}"


rule retry:
    """Measure again only the cells that failed. The next build reports them."""
    input:
        lambda w: expand("data/derived/retried/{experiment}.ipynb", experiment=plan.failed()),

# The harness limits each cell of a sweep. This only ends a notebook that hangs outside of one.
SWEEP_LIMIT_S = round(200 * plan.limit_s() + 3600)


rule measure:
    """Run one experiment's notebook. It claims every core, so that nothing runs beside it."""
    input:
        # Code counts through params, so that editing prose or a plot measures nothing.
        notebook=ancient(lambda w: plan.experiments[w.experiment].notebook),
    output:
        # update: the last samples stay in place until the new ones are whole.
        samples=update(f"{plan.live}/{{experiment}}.csv"),
        record=update(f"{plan.live}/{{experiment}}.json"),
        executed=plan.executed("{experiment}"),
    log:
        f"data/derived/logs/{plan.run}/{{experiment}}.log",
    wildcard_constraints:
        experiment=experiments(is_timed=True, uses_gpu=[False]),
    params:
        code=lambda w: plan.code(w.experiment),
        used=lambda w: plan.used(w.experiment),
        settings=lambda w: plan.parameters(w.experiment),
        checkpoint=lambda w: plan.checkpoint(w.experiment),
    threads: workflow.cores
    priority: 2
    resources:
        harness=lambda w: plan.harness(w.experiment),  # not a param, so a new limit reruns nothing
    shell:
        "{PYTHON} breakeven.build.execute {input.notebook} {output.executed} --log {log}"
        " --parameters {params.settings:q} --parameters {resources.harness:q}"
        " --used {params.used:q} --checkpoint {params.checkpoint} --timeout-s {SWEEP_LIMIT_S}"


use rule measure as measure_on_gpu with:
    # The same, under a name by which a cluster profile can send it to a GPU partition.
    wildcard_constraints:
        experiment=experiments(is_timed=True, uses_gpu=[True]),


use rule measure as measure_untimed with:
    # Such as a simulation. It starts first, beside the models, which are long and untimed too.
    wildcard_constraints:
        experiment=experiments(is_timed=False),
    threads: lambda w: plan.cores_of(w.experiment)
    priority: 3


# Some experiments wait until their target is named. It then builds everything, with them.
for target in plan.targets():

    rule:
        name:
            target
        input:
            SITE,


rule retry_one:
    output:
        temp("data/derived/retried/{experiment}.ipynb"),
    log:
        f"data/derived/logs/{plan.run}/{{experiment}}-retry.log",
    params:
        notebook=lambda w: plan.experiments[w.experiment].notebook,
        settings=lambda w: plan.parameters(w.experiment),
        harness=lambda w: plan.harness(w.experiment, retry=True),
        used=lambda w: plan.used(w.experiment, retry=True),
        checkpoint=lambda w: plan.checkpoint(w.experiment),
    threads: workflow.cores
    shell:
        "{PYTHON} breakeven.build.execute {params.notebook} {output} --log {log}"
        " --parameters {params.settings:q} --parameters {params.harness:q}"
        " --used {params.used:q} --checkpoint {params.checkpoint} --timeout-s {SWEEP_LIMIT_S}"


rule retry:
    """Measure again only the cells that failed. The next build reports them."""
    input:
        lambda w: expand("data/derived/retried/{experiment}.ipynb", experiment=plan.failed()),

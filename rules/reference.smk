rule reference:
    """Refresh the committed reports and the README's figures. They are no declared output, so
    that no other command can remove them."""
    input:
        SITE,
    params:
        pages=[f"{path}={path.removeprefix('reports/')}" for path in SITE],
        figures=[
            f"figures/{name}/{image}={name}/{image}"
            for name in plan.reports
            for image in ("lead.png", "lead-narrow.png")
        ],
        overview="figures/overview.png=overview.png",
    localrule: True
    shell:
        "({PYTHON} breakeven.build.site mirror reports/reference {params.pages}) &&"
        " {PYTHON} breakeven.build.site mirror figures/reference {params.figures} {params.overview}"

rule reference:
    """Refresh the committed reports and the README's figures. They are no declared output, so
    that no other command can remove them."""
    input:
        SITE,
    params:
        pages=[f"{path}={path.removeprefix('reports/')}" for path in SITE],
        figures=[f"figures/{study}/lead.png={study}/lead.png" for study in STUDIES],
    localrule: True
    shell:
        "({PYTHON} helpers.workflow.site mirror reports/reference {params.pages}) &&"
        " {PYTHON} helpers.workflow.site mirror figures/reference {params.figures}"

rule external:
    """Fetch the SPEChpc logs. They are no declared output, so that no build fetches them unasked."""
    params:
        url=plan.config.external.url,
        commit=plan.config.external.commit,
    localrule: True
    shell:
        "{PYTHON} helpers.transfer.spechpc -- {EXTERNAL}/PMBS23-AD {params.url:q} {params.commit:q}"

rule external:
    """Fetch the SPEChpc logs. They are no declared output, so that no build fetches them unasked."""
    params:
        url=plan.config.external.url,
        commit=plan.config.external.commit,
    localrule: True
    shell:
        "exec {sys.executable:q} notebooks/crossplatform/spechpc.py -- {params.url:q} {params.commit:q}"

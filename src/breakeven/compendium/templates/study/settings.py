"""What this study's experiments can be set to. settings.yaml holds the values for a build."""

from breakeven.studies import Count, Counts, Settings, Study


class Sweep(Settings):
    """Each field is also a line in the parameters cell of sweep.ipynb."""

    takes = ("seed",)  # from config/config.yaml
    sizes: Counts
    repeats: Count


class ThisStudy(Study):
    experiments = {"sweep": Sweep}  # by the name of each one's notebook

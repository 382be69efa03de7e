"""What this study's experiments can be set to. settings.yaml holds the values for a build."""

from breakeven.studies import Count, Counts, Settings, Study


class Sweep(Settings):
    """A field declares a setting, which sweep.ipynb then has in `experiment.settings`."""

    takes = ("seed",)  # from config/config.yaml
    sizes: Counts
    repeats: Count


class ThisStudy(Study):
    experiments = {"sweep": Sweep}  # by the name of each one's notebook

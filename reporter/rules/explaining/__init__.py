"""What explains a verdict to a person: diagnoses, advice, resources and versions."""

"""What users write for a model, for us or for another agent: instructions, skills and prompt files."""

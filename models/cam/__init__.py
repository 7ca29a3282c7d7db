"""The concept and argumentation based model (CAM): the model, its file and its learning."""

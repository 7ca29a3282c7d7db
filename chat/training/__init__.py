"""Training the reader of free text, from the material in this folder: python -m whyrisk.chat.training"""

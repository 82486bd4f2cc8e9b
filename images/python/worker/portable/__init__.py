"""A live Keras model as plain data that no version of Keras owns, and back.

The controller's `artifacts/rewrites/keras/form.py` declares the form.
"""

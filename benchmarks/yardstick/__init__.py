"""A first build's job in pandas, scikit-learn and stock torch-geometric, to be timed beside it.

It covers files with a label column and one currency, such as the Handbook's and Sparkov's.
"""

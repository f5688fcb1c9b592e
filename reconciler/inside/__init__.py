"""The program that runs in the sandbox and acts for the tools.

Only this folder is visible there, so it imports nothing but itself and the standard library.
"""

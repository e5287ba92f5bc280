import argparse
import logging
import sys

import fedfold

parser = argparse.ArgumentParser("python -m fedfold", description="Reads FEDFOLD_URL and FEDFOLD_CLIENT_KEY.")
parser.add_argument("command", choices=["doctor"], help="try a real upload and download, and name a blocked host")
parser.parse_args()
logging.getLogger("fedfold").setLevel(logging.ERROR)
try:
    fedfold.doctor()
except fedfold.FedfoldError as error:
    sys.exit(f"fedfold: {error}")
print("this machine can train")

import os
import subprocess
import sys

SCRIPT = """
import sys
import django
django.setup()
import ordersite.urls
heavy = ["sklearn", "xgboost", "imblearn", "scipy.special", "scipy.sparse", "scipy.linalg", "scipy.optimize"]
print(*[name for name in heavy if name in sys.modules])
"""


def test_a_process_that_trains_nothing_imports_no_library_for_training(tmp_path):
    settings = {"DJANGO_SETTINGS_MODULE": "ordersite.settings", "ORDERSITE_DATA_DIR": str(tmp_path)}
    command = [sys.executable, "-c", SCRIPT]

    done = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True, check=True)

    assert done.stdout.split() == []

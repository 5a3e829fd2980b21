"""What Workloads' hostile names must look like once their control characters are escaped."""

THREAD = "</script><img src=x onerror=hacked=1>;a\\n\\x1b[2J\"'&\\ 7\uffff"
METHOD = "x<.script><!--&amp\\t\".say \"hi\" & ]\\n\\x1b 9"
FILE = "<b>;\\r.java"

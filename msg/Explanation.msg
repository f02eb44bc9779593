std_msgs/Header header
string text
string guideline
Cause cause

std_msgs/Header header
string text
Window window

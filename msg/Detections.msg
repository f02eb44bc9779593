std_msgs/Header header
uint32 width
uint32 height
View view
Detection[] objects

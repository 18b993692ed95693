import{E as e,l as t}from"./chunk-BVP3XDTK.js";var a=t(void 0);async function u(){return a.value=await e.get("/api/status")}export{a,u as b};
